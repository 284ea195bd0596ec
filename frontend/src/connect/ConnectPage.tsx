import "./connect.css";
import "../tokens/tokens.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ProjectField } from "../create/ProjectField";
import { FieldError } from "../create/Refusal";
import { infoQuery } from "../data/queries";
import { Problem } from "../kit/Banner";
import { CommandLine } from "../kit/Copy";
import { Waiting } from "../kit/Waiting";
import { Page } from "../shell/Page";
import { AgentCaveat } from "../tokens/AgentCaveat";
import { tokensQuery } from "../tokens/data";
import { Table } from "../tokens/Table";
import { ClientRow } from "./ClientRow";
import { clientsQuery } from "./data";
import { Snippet } from "./Snippet";

export function ConnectPage() {
  // No event tells of a token.
  const agents = useQuery({ ...tokensQuery, refetchInterval: 5000 }).data?.filter(({ role }) => role === "agent") ?? [];
  return (
    <Page title="Connect an agent">
      <div className="section">
        <p>An agent works on a draft of your project in a sandbox, and asks you before anything is applied.</p>
        <AgentCaveat />
      </div>
      <Clients />
      {agents.length > 0 && (
        <section className="section" aria-label="Agents">
          <h2>Agents</h2>
          <Table tokens={agents} session={undefined} />
        </section>
      )}
      <OverHttp />
    </Page>
  );
}

function Clients() {
  const [typed, setTyped] = useState("");
  const plain = useQuery(clientsQuery(""));
  const { data, error, isPlaceholderData } = useQuery({ ...clientsQuery(typed), placeholderData: keepPreviousData });
  const shown = data ?? plain.data;
  return (
    <section className="section" aria-label="Clients">
      <h2>Clients</h2>
      <ProjectField
        recent
        label="Project"
        value={typed}
        onChange={setTyped}
        hint="Leave it empty, and a client works on whichever folder it has open."
        error={error && typed && <FieldError error={error} />}
      />
      {plain.error && <Problem error={plain.error} retry={plain.refetch} />}
      {!shown && !plain.error && <Waiting>Reading the clients' config</Waiting>}
      {shown && (
        <ul className="card">
          {shown.clients.map((client) => (
            <ClientRow key={client.name} client={client} project={shown.project} ready={!error && !isPlaceholderData} />
          ))}
        </ul>
      )}
    </section>
  );
}

function OverHttp() {
  const endpoint = useQuery(infoQuery).data?.endpoint;
  const draftbox = { type: "http", url: `${endpoint}/mcp`, headers: { Authorization: "Bearer TOKEN" } };
  return (
    <section className="section" aria-label="Over HTTP">
      <h2>Over HTTP</h2>
      <p className="soft">
        Any other client can run <code>draftbox mcp</code> in a project's folder, or call this address with{" "}
        <a href="#/tokens">an agent's token</a> in place of TOKEN.
      </p>
      {endpoint && <Snippet text={JSON.stringify({ mcpServers: { draftbox } }, null, 2)} name="the HTTP config" />}
      <p className="soft">An agent cannot start Draftbox over HTTP. This starts it each time that you log in:</p>
      <CommandLine text="draftbox serve --at-login" />
    </section>
  );
}
