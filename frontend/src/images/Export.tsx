import { api } from "../data/session";
import { canDownload, maxDownload, save } from "../files/download";
import { ActionDialog } from "../kit/ActionDialog";
import { CommandLine } from "../kit/Copy";
import { formatBytes, formatCommand } from "../kit/format";
import { useRequest } from "../kit/useRequest";
import type { Image } from "./data";

export function ExportDialog({ image: { name, bytes }, onClose }: { image: Image; onClose(): void }) {
  const file = `${name.replace(/^.*\//, "").replace(/[^\w.-]+/g, "-")}.tar`;
  const fits = canDownload && bytes <= maxDownload;
  const request = useRequest(async () => {
    const { response } = await api().GET("/v1/images/export", { params: { query: { name } }, parseAs: "stream" });
    await save(response, file, "export this image from a terminal");
  });
  return (
    <ActionDialog
      title={`Export ${name}`}
      action="Download"
      doing="Packing the layers"
      request={request}
      disabled={!fits}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>
        An OCI archive of about {formatBytes(bytes)}.{" "}
        {fits ? "Download it, or run:" : "This one cannot be downloaded here, so run:"}
      </p>
      <CommandLine text={formatCommand(["draftbox", "image", "export", name, file])} />
    </ActionDialog>
  );
}
