import { useState } from "react";
import { pathOf, putSandbox, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { TextField } from "../kit/Field";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { navigate, sandboxRoute } from "../routes";

interface ForkProps {
  sandbox: Sandbox;
  /** Without it, the present state. */
  snapshot?: string;
  onClose(): void;
}

export function ForkDialog({ sandbox, snapshot, onClose }: ForkProps) {
  const [name, setName] = useState("");
  const origin = snapshot ? `${sandbox.name}@${snapshot}` : sandbox.name;
  const request = useRequest(async () => {
    const asked = { params: { path: pathOf(sandbox) }, body: { name: name.trim() || undefined, snapshot } };
    const fork = await body(api().POST("/v1/sandboxes/{name}/fork", asked));
    putSandbox(fork);
    announce(`Forked \`${origin}\` as \`${fork.name}\``);
    return fork;
  });
  const open = (fork: Sandbox) => {
    onClose();
    navigate(sandboxRoute(fork.name, fork.project ? "changes" : "files"));
  };
  return (
    <ActionDialog
      title={`Fork ${origin}`}
      action="Fork"
      doing="Copying the draft and the home"
      request={request}
      onSubmit={() => request.mutate(undefined, { onSuccess: open })}
      onClose={onClose}
    >
      <p>The fork starts with the same settings, draft and home, and then goes its own way. Runs are not copied.</p>
      <TextField label="Name" placeholder="Optional" value={name} onChange={(event) => setName(event.target.value)} />
    </ActionDialog>
  );
}
