import "./secrets.css";
import { useQuery } from "@tanstack/react-query";
import { LockKeyhole, Plus } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Fetching, Page } from "../shell/Page";
import { type Secret, secretsQuery } from "./data";
import { Key, Locked } from "./Key";
import { SetSecretDialog } from "./SetSecret";
import { Table } from "./Table";

export function SecretsPage() {
  // No event tells of a use.
  const query = useQuery({ ...secretsQuery, refetchInterval: 5000 });
  const { data: secrets } = query;
  const [setting, setSetting] = useState<{ old?: Secret }>();
  const add = () => setSetting({});
  useCommands([{ id: "secret.new", title: "New secret", group: "Secrets", keys: ["c"], run: add }]);
  const actions = (
    <Button icon={Plus} variant="primary" onClick={add}>
      New secret
    </Button>
  );
  return (
    <Page title="Secrets" actions={actions} className="broad">
      <Fetching query={query}>Listing secrets</Fetching>
      <Locked />
      {secrets?.length === 0 && (
        <div className="card">
          <Empty icon={LockKeyhole} title="No secrets yet" actions={<Button onClick={add}>Add a secret</Button>}>
            A sandbox can use a key without ever holding it. It gets a placeholder, and Draftbox swaps in the real value
            on the way to the hosts that you name.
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
      {setting && <SetSecretDialog old={setting.old} onClose={() => setSetting(undefined)} />}
    </Page>
  );
}
