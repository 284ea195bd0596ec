// The dialogs that move an image. Closing one leaves its transfer going, which the page then shows.
import { type ComponentProps, useState } from "react";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { Field, TextField } from "../kit/Field";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { Steps } from "../kit/Waiting";
import { type Image, refreshImages, useTransfers } from "./data";

function Progress() {
  const steps = useTransfers(true);
  return steps.length > 0 && <Steps steps={steps} label="Under way" />;
}

interface TransferProps extends Omit<ComponentProps<typeof ActionDialog>, "onSubmit"> {
  request: ReturnType<typeof useRequest<void>>;
}

function TransferDialog({ children, ...dialog }: TransferProps) {
  const { request, onClose } = dialog;
  return (
    <ActionDialog {...dialog} onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}>
      {children}
      {request.isPending && <Progress />}
    </ActionDialog>
  );
}

export function PullDialog({ onClose }: { onClose(): void }) {
  const [name, setName] = useState("");
  const [platform, setPlatform] = useState("");
  const request = useRequest(async () => {
    const asked = { name: name.trim(), platform: platform.trim() || undefined };
    const image = await body(api().POST("/v1/images/pull", { body: asked }));
    announce(`Pulled \`${image.name}\``);
    await refreshImages();
  });
  return (
    <TransferDialog
      title="Pull an image"
      action="Pull"
      doing="Pulling"
      request={request}
      disabled={!name.trim()}
      onClose={onClose}
    >
      <TextField
        label="Reference"
        placeholder="debian:13"
        hint="From any OCI registry, with the logins that Docker has for it. Docker need not be installed."
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <TextField
        label="Platform"
        placeholder="This computer's"
        hint="Such as linux/arm64."
        value={platform}
        onChange={(event) => setPlatform(event.target.value)}
      />
    </TransferDialog>
  );
}

const nameFor = (file: File) =>
  file.name
    .toLowerCase()
    .replace(/(\.(tar|t?gz|t?xz|zst|bz2|oci))+$/, "")
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");

export function ImportDialog({ images, onClose }: { images: Image[]; onClose(): void }) {
  const [file, setFile] = useState<File>();
  const [typed, setTyped] = useState<string>();
  const name = typed ?? (file ? nameFor(file) : "");
  const request = useRequest(async () => {
    const image = await body(
      api().POST("/v1/images/import", {
        params: { query: { name: name.trim() } },
        headers: { "Content-Type": "application/octet-stream" },
        body: "",
        bodySerializer: () => file,
      }),
    );
    announce(`Imported \`${image.name}\``);
    await refreshImages();
  });
  const taken = !request.isPending && images.some((image) => image.name === name.trim());
  return (
    <TransferDialog
      title="Import an image"
      action="Import"
      doing="Importing"
      request={request}
      disabled={!file || !name.trim()}
      onClose={onClose}
    >
      <Field label="Archive" hint="A tar of a root file system or of an OCI layout, or a file from docker save.">
        {(control) => (
          <input
            className="images-file"
            type="file"
            onChange={({ target }) => setFile(target.files?.[0])}
            {...control}
          />
        )}
      </Field>
      <TextField
        label="Name"
        hint={taken && "There is an image of this name, which this replaces."}
        value={name}
        onChange={(event) => setTyped(event.target.value)}
      />
    </TransferDialog>
  );
}

export function PushDialog({ image: { name }, onClose }: { image: Image; onClose(): void }) {
  const [to, setTo] = useState("");
  const request = useRequest(async () => {
    await api().POST("/v1/images/push", { body: { name, to: to.trim() } });
    announce(`Pushed \`${name}\` to \`${to.trim()}\``);
  });
  return (
    <TransferDialog
      title={`Push ${name}`}
      action="Push"
      doing="Pushing"
      request={request}
      disabled={!to.trim()}
      onClose={onClose}
    >
      <TextField
        label="Destination"
        placeholder="registry.example.com/team/image:tag"
        hint="Whoever can read that repository can read every file in the image."
        value={to}
        onChange={(event) => setTo(event.target.value)}
      />
    </TransferDialog>
  );
}
