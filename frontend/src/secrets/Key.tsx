// The key that encrypts the stored secrets.
import type { Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { Banner, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Segmented, TextField } from "../kit/Field";
import { useRequest } from "../kit/useRequest";
import { keyQuery, refreshKey } from "./data";
import { UnlockDialog } from "./Unlock";

type Source = Schemas["SecretKey"]["source"];
type Place = Schemas["SetSecretKey"]["source"];

const sources: Record<Source, { title: string; note: string }> = {
  none: {
    title: "There is no key yet",
    note: "It is made with the first secret, and kept in your keychain if there is one.",
  },
  keychain: {
    title: "The key is in your keychain",
    note: "A copy of Draftbox's folder does not give the secrets away.",
  },
  passphrase: {
    title: "The key is under a passphrase",
    note: "Each start of the manager needs it, and it cannot be recovered.",
  },
  file: {
    title: "The key is in a file that only you can read",
    note: "Whoever has a copy of Draftbox's folder, such as a backup, can read the secrets.",
  },
};

const choices: { value: Place; label: string }[] = [
  { value: "keychain", label: "Keychain" },
  { value: "passphrase", label: "Passphrase" },
  { value: "file", label: "File" },
];

export function Locked() {
  const locked = useQuery(keyQuery).data?.locked;
  const [asking, setAsking] = useState(false);
  return (
    <>
      {locked && (
        <Banner
          tone="warn"
          title="The secrets are locked"
          action={<Button onClick={() => setAsking(true)}>Unlock…</Button>}
        >
          No sandbox can use a stored value until you give the passphrase.
        </Banner>
      )}
      {asking && <UnlockDialog onClose={() => setAsking(false)} />}
    </>
  );
}

export function Key() {
  const { data: key, error, refetch } = useQuery({ ...keyQuery, refetchInterval: 5000 });
  const [changing, setChanging] = useState(false);
  if (!key) {
    return error && <Problem error={error} retry={refetch} />;
  }
  const { title, note } = sources[key.source];
  return (
    <section className="section" aria-label="Encryption">
      <h2>Encryption</h2>
      <div className="card row secrets-key">
        <div className="grow">
          <strong>{title}</strong>
          <p className="soft">{note}</p>
        </div>
        <Button disabled={key.locked} onClick={() => setChanging(true)}>
          Change…
        </Button>
      </div>
      {changing && <ChangeDialog now={key.source} onClose={() => setChanging(false)} />}
    </section>
  );
}

function ChangeDialog({ now, onClose }: { now: Source; onClose(): void }) {
  const [source, setSource] = useState<Place>(now === "none" ? "keychain" : now);
  const [passphrase, setPassphrase] = useState("");
  const [again, setAgain] = useState("");
  const asks = source === "passphrase";
  const request = useRequest(async () => {
    await api().PUT("/v1/secret-key", { body: { source, passphrase: asks ? passphrase : undefined } });
    await refreshKey();
  });
  return (
    <ActionDialog
      title="Where to keep the key"
      action="Change"
      doing="Moving the key"
      request={request}
      disabled={asks ? !passphrase || passphrase !== again : source === now}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <div>
        <Segmented<Place> label="Place" value={source} options={choices} onChange={setSource} />
      </div>
      <p className="soft">{sources[source].note}</p>
      {asks && (
        <>
          <TextField
            label="New passphrase"
            type="password"
            value={passphrase}
            onChange={(event) => setPassphrase(event.target.value)}
          />
          <TextField
            label="Once more"
            type="password"
            error={!passphrase.startsWith(again) && "The two differ."}
            value={again}
            onChange={(event) => setAgain(event.target.value)}
          />
        </>
      )}
    </ActionDialog>
  );
}
