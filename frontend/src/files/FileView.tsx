import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Binary, File, FileQuestion, FileSymlink, FileWarning } from "lucide-react";
import type { Sandbox } from "../data/queries";
import { Button } from "../kit/Button";
import { CommandLine, CopyButton } from "../kit/Copy";
import { Empty } from "../kit/Empty";
import { formatBytes, formatTime } from "../kit/format";
import { Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { readAtMost, textOf } from "./bytes";
import { type Entry, openFile } from "./data";
import { canDownload } from "./download";
import { Failure } from "./Failure";
import { imageType, Picture } from "./Picture";
import { shellWord } from "./paths";
import { Source } from "./Source";

interface FileViewProps {
  sandbox: Sandbox;
  path: string;
  entry: Entry;
  /** When the entry was read. The content is read again with it. */
  version: number;
  onFollow(target: string): void;
}

const maxText = 1 << 20;

/** Anything but a folder. */
export function FileView({ sandbox, path, entry, version, onFollow }: FileViewProps) {
  const { id } = sandbox;
  const { kind, size, target = "" } = entry;
  const isImage = imageType(path) !== undefined;
  const { data, error, refetch } = useQuery({
    queryKey: ["file-text", id, path, version],
    enabled: kind === "file" && !isImage && size <= maxText,
    queryFn: async ({ signal }) => {
      const blob = await readAtMost((await openFile(id, path, signal)).response, maxText);
      return blob && { text: textOf(new Uint8Array(await blob.arrayBuffer())) };
    },
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  if (kind === "link") {
    return (
      <Empty icon={FileSymlink} title="A link" actions={<Button onClick={() => onFollow(target)}>Follow it</Button>}>
        It leads to{" "}
        <code>
          <Literal text={target} />
        </code>
      </Empty>
    );
  }
  if (kind !== "file") {
    return (
      <Empty icon={FileQuestion} title="A special file">
        Sockets, FIFOs and devices have no content to show.
      </Empty>
    );
  }
  const copy = <CommandLine text={`draftbox cp ${shellWord(`${sandbox.name}:${path}`)} .`} />;
  const content = () => {
    if (isImage) {
      const open = (signal: AbortSignal) => openFile(id, path, signal);
      return <Picture path={path} label="Preview" version={[id, version]} open={open} />;
    }
    if (size > maxText || data === null) {
      return (
        <Empty icon={FileWarning} title="Too large to show" actions={canDownload && copy}>
          Files over {formatBytes(maxText)} are not shown here. Copy it out to read it.
        </Empty>
      );
    }
    if (error || !data) {
      return error ? <Failure error={error} retry={refetch} /> : <Waiting>Reading the file</Waiting>;
    }
    if (data.text === null) {
      return (
        <Empty icon={Binary} title="A binary file" actions={canDownload && copy}>
          Copy it out to open it in another program.
        </Empty>
      );
    }
    return data.text ? (
      <Source path={path} text={data.text} />
    ) : (
      <Empty icon={File} title="An empty file">
        It holds no text.
      </Empty>
    );
  };
  return (
    <>
      <div className="pane files-content">{content()}</div>
      {!canDownload && <div className="files-foot">{copy}</div>}
      <div className="files-foot row soft">
        <span className="grow clip">
          {formatBytes(size)} · Mode {entry.mode} · Modified {formatTime(entry.modified)}
        </span>
        {size <= maxText && data?.text && <CopyButton text={data.text} label="Copy the text" />}
      </div>
    </>
  );
}
