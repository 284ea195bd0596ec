import "./tokens.css";
import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { infoQuery } from "../data/queries";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/Copy";
import { Empty } from "../kit/Empty";
import { Fetching, Page } from "../shell/Page";
import { AgentCaveat } from "./AgentCaveat";
import { signInOf, type Token, tokensQuery } from "./data";
import { NewToken } from "./NewToken";
import { Secret } from "./Secret";
import { Table } from "./Table";

export function TokensPage() {
  // No event tells of a token.
  const query = useQuery({ ...tokensQuery, refetchInterval: 5000 });
  const { data: tokens } = query;
  const info = useQuery(infoQuery).data;
  const [asking, setAsking] = useState(false);
  // The only place that holds a secret.
  const [made, setMade] = useState<Token[]>([]);
  const forget = (id: string) => setMade((list) => list.filter((token) => token.id !== id));
  const ask = () => setAsking(true);
  useCommands([{ id: "token.new", title: "New token", group: "Token", keys: ["c"], run: ask }]);

  const issued = tokens?.filter((token) => !signInOf(token)) ?? [];
  const signIns = tokens?.filter(signInOf) ?? [];
  const actions = (
    <Button icon={Plus} variant="primary" onClick={ask}>
      New token
    </Button>
  );
  return (
    <Page title="Tokens" actions={actions}>
      <Fetching query={query}>Listing tokens</Fetching>
      {made.map((token) => (
        <Secret key={token.id} token={token} endpoint={info?.endpoint ?? ""} onDone={() => forget(token.id)} />
      ))}
      {tokens && (
        <section className="section" aria-label="Issued tokens">
          <div className="row">
            <h2 className="grow">Issued tokens</h2>
            {info && (
              <>
                <span className="soft">Endpoint</span>
                <code>{info.endpoint}</code>
                <CopyButton text={info.endpoint} label="Copy the endpoint" />
              </>
            )}
          </div>
          {issued.length > 0 ? (
            <Table tokens={issued} session={info?.token_id} onRevoked={forget} />
          ) : (
            <div className="card">
              <Empty icon={KeyRound} title="No tokens yet" actions={<Button onClick={ask}>Issue a token</Button>}>
                A token lets an agent or a script use Draftbox over HTTP, within a role and the projects that you
                choose.
              </Empty>
            </div>
          )}
          <AgentCaveat />
        </section>
      )}
      {signIns.length > 0 && (
        <section className="section" aria-label="Sign-ins">
          <h2>Sign-ins</h2>
          <p className="soft">The app and each browser that you signed in hold an owner's token.</p>
          <Table signIns tokens={signIns} session={info?.token_id} onRevoked={forget} />
        </section>
      )}
      {asking && (
        <NewToken
          onClose={() => setAsking(false)}
          onMade={(token) => {
            setMade((list) => [token, ...list]);
            setAsking(false);
          }}
        />
      )}
    </Page>
  );
}
