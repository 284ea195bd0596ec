import "./secrets.css";
import { useQuery } from "@tanstack/react-query";
import { LockKeyhole, Plus } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { useStore } from "../kit/store";
import { Waiting } from "../kit/Waiting";
import { type Secret, secretsQuery } from "./data";
import { Key, Locked } from "./Key";
import { SetSecretDialog } from "./SetSecret";
import { Table } from "./Table";

export function SecretsPage() {
  // No event tells of a use.
  const { data: secrets, error, refetch } = useQuery({ ...secretsQuery, refetchInterval: 5000 });
  const online = useStore(connected);
  const [setting, setSetting] = useState<{ old?: Secret }>();
  const add = () => setSetting({});
  useCommands([{ id: "secret.new", title: "New secret", group: "Secrets", keys: ["c"], run: add }]);
  return (
    <div className="pane">
      <header className="title-bar">
        <h1 className="grow">Secrets</h1>
        <Button icon={Plus} variant="primary" onClick={add}>
          New secret
        </Button>
      </header>
      <div className="scroll">
        <div className="sheet broad">
          {error && online && <Problem error={error} retry={refetch} />}
          <Locked />
          {!secrets && !error && <Waiting>Listing secrets</Waiting>}
          {secrets?.length === 0 && (
            <div className="card">
              <Empty icon={LockKeyhole} title="No secrets yet" actions={<Button onClick={add}>Add a secret</Button>}>
                A sandbox can use a key without ever holding it. It gets a placeholder, and Draftbox swaps in the real
                value on the way to the hosts that you name.
              </Empty>
            </div>
          )}
          {secrets && secrets.length > 0 && (
            <section className="section" aria-label="Secrets">
              <p className="soft">
                A sandbox gets a placeholder. Draftbox swaps in the real value only in requests to that secret's hosts.
              </p>
              <Table secrets={secrets} onReplace={(old) => setSetting({ old })} />
            </section>
          )}
          {secrets && <Key />}
        </div>
      </div>
      {setting && <SetSecretDialog old={setting.old} onClose={() => setSetting(undefined)} />}
    </div>
  );
}
