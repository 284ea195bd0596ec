import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useShortPath } from "../create/projects";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { Banner, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Literal, Prose } from "../kit/Text";
import { announce } from "../kit/toast";
import type { McpClient } from "./data";
import { Snippet } from "./Snippet";

interface ClientRowProps {
  client: McpClient;
  project: string | undefined;
  /** False while the row is not yet that of the project in the field. */
  ready: boolean;
}

export function ClientRow({ client, project, ready }: ClientRowProps) {
  const { name, title, state, config, problem } = client;
  const [shown, setShown] = useState(false);
  const short = useShortPath();
  // An update with no project typed keeps the entry's own.
  const target = project ?? client.project;
  const { mutate, error, isPending } = useMutation({
    async mutationFn(install: boolean) {
      await body(
        install
          ? api().POST("/v1/mcp/install", { body: { client: name, project: target } })
          : api().POST("/v1/mcp/uninstall", { body: { client: name } }),
      );
      announce(install ? `Restart ${title} to use Draftbox` : `Took Draftbox out of ${title}`);
    },
    onSettled: () => queryClient.invalidateQueries({ queryKey: ["mcp-clients"] }),
  });
  const present = state === "installed" || state === "different";
  const lacksProject = client.needs_project && !target;
  const verb = present ? "Update" : "Install";
  return (
    <li className="section connect-client" aria-label={title}>
      <div className="row">
        <div className="grow">
          <div className="row">
            <h3>{title}</h3>
            {state === "installed" && <span className="badge ok">Installed</span>}
            {state === "different" && <span className="badge warn">Installed with other settings</span>}
          </div>
          <p className="soft wrap">
            <Literal text={short(client.file)} />
            {client.project && <Literal text={` · always works on ${short(client.project)}`} />}
            {lacksProject && " · has no working folder, so choose a project above"}
          </p>
        </div>
        {config && (
          <Button variant="quiet" aria-expanded={shown} onClick={() => setShown(!shown)}>
            {shown ? "Hide config" : "Show config"}
          </Button>
        )}
        {present && (
          <Button disabled={isPending} onClick={() => mutate(false)}>
            Remove
          </Button>
        )}
        {state !== "installed" && (
          <Button disabled={isPending || !ready || lacksProject || Boolean(problem)} onClick={() => mutate(true)}>
            {verb}
          </Button>
        )}
      </div>
      {problem && (
        <Banner tone="warn" title={<Prose text={problem.detail} />}>
          <Prose text={problem.hint} />
        </Banner>
      )}
      {error && !problem && <Problem error={error} />}
      {shown && config && <Snippet text={config} name={`the config for ${title}`} />}
    </li>
  );
}
