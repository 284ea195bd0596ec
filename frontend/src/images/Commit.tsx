import { useState } from "react";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { TextField } from "../kit/Field";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { navigate } from "../routes";
import { refreshImages } from "./data";

export function CommitDialog({ sandbox, onClose }: { sandbox: Sandbox; onClose(): void }) {
  const [name, setName] = useState("");
  const request = useRequest(async () => {
    const asked = { params: { path: pathOf(sandbox) }, body: { name: name.trim() } };
    const image = await body(api().POST("/v1/sandboxes/{name}/commit-image", asked));
    announce(`Committed \`${image.name}\``, { label: "Show", topic: "image", run: () => navigate("/images") });
    await refreshImages();
  });
  return (
    <ActionDialog
      title={`Commit ${sandbox.name} to an image`}
      action="Commit"
      doing="Making a layer"
      request={request}
      disabled={!name.trim()}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>
        The new image is <code>{sandbox.image}</code> with what this sandbox has installed. The draft and the home are
        left out.
      </p>
      <TextField label="Name" placeholder="my-tools" value={name} onChange={(event) => setName(event.target.value)} />
    </ActionDialog>
  );
}
