import { useState } from "react";
import { relist } from "../changes/source";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { TextField } from "../kit/Field";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";

export function TakeDialog({ sandbox, onClose }: { sandbox: Sandbox; onClose(): void }) {
  const [name, setName] = useState("");
  const request = useRequest(async () => {
    const asked = { params: { path: pathOf(sandbox) }, body: { name: name.trim() || undefined } };
    announce(`Took snapshot \`${(await body(api().POST("/v1/sandboxes/{name}/snapshots", asked))).name}\``);
    void relist(sandbox.id);
  });
  return (
    <ActionDialog
      title="Take a snapshot"
      action="Take snapshot"
      doing="Saving the draft and the home"
      request={request}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>It keeps the draft and the home as they are now, until you delete it. Runs pause for a moment, and go on.</p>
      <TextField label="Name" placeholder="Optional" value={name} onChange={(event) => setName(event.target.value)} />
    </ActionDialog>
  );
}
