import { useState } from "react";
import { api } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { TextField } from "../kit/Field";
import { useRequest } from "../kit/useRequest";
import { refreshKey } from "./data";

export function UnlockDialog({ onClose, onDone = onClose }: { onClose(): void; onDone?(): void }) {
  const [passphrase, setPassphrase] = useState("");
  const request = useRequest(async () => {
    await api().PUT("/v1/secret-key/unlock", { body: { passphrase } });
    void refreshKey();
  });
  return (
    <ActionDialog
      title="Unlock the secrets"
      action="Unlock"
      doing="Unlocking"
      request={request}
      disabled={!passphrase}
      onSubmit={() => request.mutate(undefined, { onSuccess: () => onDone() })}
      onClose={onClose}
    >
      <TextField
        label="Passphrase"
        type="password"
        hint="They stay unlocked until the manager exits."
        value={passphrase}
        onChange={(event) => setPassphrase(event.target.value)}
      />
    </ActionDialog>
  );
}
