import { useState } from "react";
import { queryClient } from "../data/queries";
import { api } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { TextField } from "../kit/Field";
import { useRequest } from "../kit/useRequest";
import { refreshSecrets } from "./data";

export function UnlockDialog({ onClose, onDone = onClose }: { onClose(): void; onDone?(): void }) {
  const [passphrase, setPassphrase] = useState("");
  const request = useRequest(async () => {
    await api().PUT("/v1/secret-key/unlock", { body: { passphrase } });
    void refreshSecrets();
    void queryClient.invalidateQueries({ queryKey: ["presets"] });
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
