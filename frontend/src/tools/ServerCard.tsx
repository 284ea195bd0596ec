import { useMutation } from "@tanstack/react-query";
import { RotateCw, Trash2 } from "lucide-react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { api } from "../data/session";
import { Banner } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { Fact } from "../kit/Fact";
import { count, formatCommand } from "../kit/format";
import { useStore } from "../kit/store";
import { Literal, Prose } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { Names } from "../profiles/Lists";
import { SandboxLinks } from "../sandboxes/Links";
import { refreshServers, type Server } from "./data";
import { Lines, ToolList } from "./ToolList";

const states: Record<Server["state"], { title: string; tone?: string }> = {
  idle: { title: "Idle until the next call" },
  starting: { title: "Starting" },
  running: { title: "Running", tone: "ok" },
  failed: { title: "Failed", tone: "bad" },
};

const lastWords = ". It last wrote: ";

async function restartServer({ name }: Server): Promise<void> {
  await api().POST("/v1/tools/{name}/restart", { params: { path: { name } } });
  announce(`Restarted \`${name}\``);
}

async function removeServer({ name, sandboxes }: Server): Promise<void> {
  const body = (
    <div className="section">
      {sandboxes.length === 0 ? (
        <p>No sandbox may call it.</p>
      ) : (
        <div>
          Its tools stop working at once in {count(sandboxes.length, "sandbox", "sandboxes")}:
          <Names names={sandboxes} />
        </div>
      )}
      <p className="soft">The server is stopped and forgotten. Its secrets are kept.</p>
    </div>
  );
  if (await confirm({ title: `Remove ${name}?`, body, action: "Remove", danger: true })) {
    await api().DELETE("/v1/tools/{name}", { params: { path: { name } } });
    announce(`Removed \`${name}\``);
  }
}

export function ServerCard({ server }: { server: Server }) {
  const { name, state, command, url = "", problem, env = [], secrets = [], headers = [] } = server;
  const { title, tone } = states[state];
  const online = useStore(connected);
  const { mutate, isPending } = useMutation({
    mutationFn: (run: typeof restartServer) => run(server),
    onError: announceFailure,
    onSettled: refreshServers,
  });
  const restart = () => void (isPending || mutate(restartServer));
  const remove = () => mutate(removeServer);
  useCommands([
    { id: `tool.restart.${name}`, title: `Restart the server ${name}`, group: "Tools", run: restart },
    { id: `tool.remove.${name}`, title: `Remove the server ${name}`, group: "Tools", run: remove },
  ]);
  const [cause = "", ...output] = problem?.message.split(lastWords) ?? [];
  return (
    <section className="card stack tools-card" aria-label={name}>
      <header className="row">
        <h2 className="clip">{name}</h2>
        <span className="row soft grow tools-state" role="status">
          <span className={`dot ${(online && tone) || ""}`} />
          {title}
        </span>
        <Button icon={RotateCw} aria-disabled={isPending} onClick={restart}>
          Restart
        </Button>
        <IconButton icon={Trash2} label="Remove…" onClick={remove} />
      </header>
      {problem && (
        <Banner tone={state === "failed" ? "bad" : "warn"} title={<Prose text={cause} />}>
          {output.length > 0 && (
            <pre className="tools-output">
              <Lines text={output.join(lastWords)} />
            </pre>
          )}
          <Prose text={problem.hint} />
        </Banner>
      )}
      <dl className="facts">
        <Fact name={command ? "Command" : "URL"}>
          <code>
            <Literal text={command ? formatCommand(command) : url} />
          </code>
        </Fact>
        <Fact name="Variables">
          {env.length > 0 && <Names names={env.map((entry) => entry.replace(/=.*/s, ""))} />}
        </Fact>
        <Fact name="Secrets">
          {secrets.length > 0 && <Names names={secrets.map((entry) => entry.replace(/^(.*)=\1$/, "$1"))} />}
        </Fact>
        <Fact name="Headers">{headers.length > 0 && <Names names={headers} />}</Fact>
        <Fact name="Sandboxes">
          <SandboxLinks names={server.sandboxes} />
        </Fact>
      </dl>
      <ToolList server={server} />
    </section>
  );
}
