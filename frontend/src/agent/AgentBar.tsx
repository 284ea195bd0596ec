import "./agent.css";
import { useMutation } from "@tanstack/react-query";
import { FileDiff, RotateCw, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { pathOf, putSandbox, type Sandbox, useGlance, useOwns } from "../data/queries";
import { api, body } from "../data/session";
import { Button } from "../kit/Button";
import { count, formatTime } from "../kit/format";
import { Literal } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { navigate, sandboxRoute, type Tab } from "../routes";
import { StateDot } from "../sandboxes/State";
import { type Agent, agentRoute, terminalEnv, useTitle } from "./data";
import { KeyDialog, needsKey } from "./KeyDialog";

const phrases: Record<Agent["status"], string> = {
  working: "is working",
  waiting: "is waiting for you",
  finished: "has finished",
};

/** What a sandbox's coding agent is doing and has done, and the next step. */
export function AgentBar({ sandbox, agent, tab }: { sandbox: Sandbox; agent: Agent; tab: Tab | undefined }) {
  const title = useTitle(agent);
  const summary = useGlance(sandbox)?.summary;
  const [askingKey, setAskingKey] = useState(false);
  const { mutate, isPending } = useMutation({
    mutationFn: () =>
      body(api().POST("/v1/sandboxes/{name}/agent", { params: { path: pathOf(sandbox) }, body: { env: terminalEnv } })),
    onSuccess: putSandbox,
    onError: (error) => (needsKey(error) ? setAskingKey(true) : announceFailure(error)),
  });
  const resume = () => isPending || mutate(undefined, { onSuccess: (resumed) => navigate(agentRoute(resumed)) });
  const finished = agent.status === "finished";
  const resumes = useOwns() && finished;
  useCommands([
    resumes && { id: "agent.resume", title: `Resume ${title}`, group: "Sandbox", keys: ["R"], run: resume },
  ]);
  const facts = [
    `${finished ? "at" : "since"} ${formatTime(agent.since)}`,
    summary && (summary.changes > 0 ? count(summary.changes, "change") : "no changes"),
    summary?.commits && "new commits",
  ];
  return (
    <section className="row agent-bar" aria-label="Agent">
      <StateDot state={sandbox.state} agent={agent} />
      <p className="grow clip">
        <strong role="status">
          <Literal text={title} /> {phrases[agent.status]}
        </strong>{" "}
        <span className="soft">{facts.filter(Boolean).join(" · ")}</span>
      </p>
      {!finished && tab !== "terminals" && (
        <Button icon={SquareTerminal} onClick={() => navigate(agentRoute(sandbox))}>
          Show
        </Button>
      )}
      {resumes && (
        <Button icon={RotateCw} aria-disabled={isPending} onClick={resume}>
          {isPending ? "Resuming…" : "Resume"}
        </Button>
      )}
      {finished && sandbox.project && tab !== "changes" && (
        <Button icon={FileDiff} variant="primary" onClick={() => navigate(sandboxRoute(sandbox.name, "changes"))}>
          Review
        </Button>
      )}
      {askingKey && (
        <KeyDialog name={agent.preset} given={sandbox.secrets} onClose={() => setAskingKey(false)} onReady={resume} />
      )}
    </section>
  );
}
