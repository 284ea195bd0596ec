import { memo } from "react";
import { agentOf } from "../activity/makers";
import { statusNames, useTitle } from "../agent/data";
import { type Glance, type Sandbox, useGlance } from "../data/queries";
import { count, formatBytes } from "../kit/format";
import { Literal } from "../kit/Text";
import { useAway } from "../machines/data";
import { sandboxRoute } from "../routes";
import { Sparkline } from "./Sparkline";
import { StateDot, stateNames } from "./State";

function doing(sandbox: Sandbox, glance: Glance | undefined, title: string): string {
  if (sandbox.agent && sandbox.state !== "creating" && sandbox.state !== "removing") {
    return [statusNames[sandbox.agent.status], glance?.summary?.commits && "commits", title]
      .filter(Boolean)
      .join(" · ");
  }
  if (sandbox.state !== "running" || !glance?.live_runs) {
    return stateNames[sandbox.state];
  }
  return [count(glance.live_runs, "run"), glance.memory_bytes > 0 && formatBytes(glance.memory_bytes)]
    .filter(Boolean)
    .join(" · ");
}

export const Row = memo(function Row({ sandbox, chosen }: { sandbox: Sandbox; chosen: boolean }) {
  const glance = useGlance(sandbox);
  const agent = agentOf(sandbox.created_as);
  const title = useTitle(sandbox.agent);
  const away = useAway(sandbox);
  const changes = glance?.summary?.changes ?? 0;
  return (
    <a
      className="list-item sandbox-row"
      href={`#${sandboxRoute(sandbox.name)}`}
      aria-current={chosen ? "page" : undefined}
    >
      <StateDot state={sandbox.state} agent={sandbox.agent} away={away} />
      <span className="clip sandbox-name">{sandbox.name}</span>
      {changes > 0 && <span className="badge">{count(changes, "change")}</span>}
      <span className="clip soft sandbox-doing">
        <Literal text={away ? "Unreachable" : doing(sandbox, glance, title)} />
        {agent && <Literal text={` · ${agent}`} />}
      </span>
      {sandbox.state === "running" && !sandbox.agent && glance && <Sparkline cores={glance.cpu} />}
    </a>
  );
});
