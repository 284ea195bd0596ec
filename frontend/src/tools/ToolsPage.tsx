import "./tools.css";
import { useQuery } from "@tanstack/react-query";
import { Blocks, Plus } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Fetching, Page } from "../shell/Page";
import { AddServerDialog } from "./AddServer";
import { serversQuery } from "./data";
import { ServerCard } from "./ServerCard";
import { Usage } from "./Usage";

export function ToolsPage() {
  const query = useQuery({ ...serversQuery, staleTime: 0 });
  const { data: servers } = query;
  const [adding, setAdding] = useState(false);
  const add = () => setAdding(true);
  useCommands([{ id: "tool.new", title: "New tool server", group: "Tools", keys: ["c"], run: add }]);
  const actions = (
    <Button icon={Plus} variant="primary" onClick={add}>
      New server
    </Button>
  );
  return (
    <Page title="Tools" actions={actions}>
      <Fetching query={query}>Listing servers</Fetching>
      {servers?.length === 0 && (
        <div className="card">
          <Empty icon={Blocks} title="No servers yet" actions={<Button onClick={add}>Add a server</Button>}>
            Code in a sandbox can call your MCP servers as plain functions, so an agent writes one script in place of
            fifty tool calls. The servers run outside, with their keys.
          </Empty>
        </div>
      )}
      {servers?.[0] && (
        <section className="stack" aria-label="Servers">
          <p className="soft">
            These MCP servers run outside every sandbox. A sandbox reaches only the tools that its profile names.
          </p>
          {servers.map((server) => (
            <ServerCard key={server.name} server={server} />
          ))}
        </section>
      )}
      {servers && <Usage server={servers[0]?.name ?? "github"} />}
      {adding && <AddServerDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
