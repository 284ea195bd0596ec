import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { formatBytes } from "../kit/format";
import { readAtMost } from "./bytes";
import { endingOf } from "./code/languages";
import { Failure } from "./Failure";
import "./files.css";

const maxImage = 8 << 20;

const types = new Map([
  ...["png", "jpeg", "gif", "webp", "avif", "bmp"].map((ending) => [ending, `image/${ending}`] as const),
  ["jpg", "image/jpeg"],
  ["ico", "image/x-icon"],
  ["svg", "image/svg+xml"],
]);

export function imageType(path: string): string | undefined {
  return types.get(endingOf(path));
}

function dataURL(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

interface PictureProps {
  path: string;
  label: string;
  /** Differs whenever the content may. */
  version: unknown[];
  open(signal: AbortSignal): Promise<{ response: Response }>;
}

/** An image from a sandbox. It is only ever an <img>, in which an SVG runs no script and loads nothing. */
export function Picture({ path, label, version, open }: PictureProps) {
  const { data, error, refetch } = useQuery({
    queryKey: ["picture", path, label, ...version],
    queryFn: async ({ signal }) => {
      const blob = await readAtMost((await open(signal)).response, maxImage);
      return blob && { size: blob.size, url: await dataURL(new Blob([blob], { type: imageType(path) })) };
    },
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 10_000,
  });
  const [drawn, setDrawn] = useState<{ url: string; dimensions?: string }>();
  const known = drawn?.url === data?.url ? drawn : undefined;
  const broken = known && !known.dimensions;
  return (
    <figure className="files-picture">
      <div className={data && !broken ? "files-checkers" : "soft"}>
        {error && <Failure error={error} retry={refetch} />}
        {data === null && `Images over ${formatBytes(maxImage)} are not shown.`}
        {broken && "This is not an image that can be shown."}
        {data && !broken && (
          <img
            src={data.url}
            alt={label}
            draggable={false}
            onLoad={({ currentTarget: image }) =>
              setDrawn({ url: data.url, dimensions: `${image.naturalWidth} × ${image.naturalHeight}` })
            }
            onError={() => setDrawn({ url: data.url })}
          />
        )}
      </div>
      <figcaption className="soft">
        {[label, known?.dimensions, data && formatBytes(data.size)].filter(Boolean).join(" · ")}
      </figcaption>
    </figure>
  );
}
