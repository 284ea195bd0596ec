import { useQuery } from "@tanstack/react-query";
import { Check, ChevronDown, ChevronRight, CircleDot, Minus, SquareTerminal, X } from "lucide-react";
import { memo } from "react";
import { Blocked } from "../approvals/Blocked";
import type { Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { Button } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { confirm } from "../kit/Dialog";
import { formatCommand, formatDuration } from "../kit/format";
import { Literal, Prose } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { useNow } from "../kit/Waiting";
import { sandboxRoute } from "../routes";
import { RunOutput } from "../terminal/RunOutput";
import { denialsOf, endingOf, type Run } from "./entries";
import { Line } from "./Line";
import { livePace } from "./timeline";

const looks = {
  running: { icon: CircleDot, tone: "ok" },
  succeeded: { icon: Check, tone: "soft" },
  interrupted: { icon: Minus, tone: "soft" },
  failed: { icon: X, tone: "bad" },
};

/** An agent's command can be a whole script. */
const shortCommand = (run: Run) => formatCommand(run.command).replace(/^(.{300}).+/su, "$1…");

async function kill(run: Run): Promise<void> {
  const question = (
    <div className="stack">
      <code>
        <Literal text={shortCommand(run)} />
      </code>
      This ends all that it started. What it wrote stays in the draft.
    </div>
  );
  if (await confirm({ title: "Kill this run?", body: question, action: "Kill", danger: true })) {
    await api().POST("/v1/runs/{id}/kill", { params: { path: { id: run.id } } });
  }
}

interface RunRowProps {
  sandbox: Sandbox;
  run: Run;
  /** The newest page no longer tells of it. */
  adrift: boolean;
  maker: string;
  open: boolean;
  onToggle(key: string): void;
}

export const RunRow = memo(function RunRow({ sandbox, run: listed, adrift, maker, open, onToggle }: RunRowProps) {
  const follow = adrift && listed.state === "running";
  const { data } = useQuery({
    queryKey: ["run", listed.id],
    queryFn: () => body(api().GET("/v1/runs/{id}", { params: { path: { id: listed.id } } })),
    enabled: ({ state }) => follow && state.data?.state !== "ended",
    refetchInterval: livePace,
    gcTime: 0,
  });
  const run = (follow && data) || listed;
  const { kind, words } = endingOf(run);
  const denials = denialsOf(run);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <li className="activity-entry">
      <button type="button" className="activity-line" aria-expanded={open} onClick={() => onToggle(run.id)}>
        <Line time={run.started_at} {...looks[kind]}>
          <code className="grow clip">
            <Literal text={shortCommand(run)} />
          </code>
          {kind !== "running" && <span className={kind === "failed" ? "bad" : "soft"}>{words}</span>}
          <span className="activity-maker soft clip">{maker && <Literal text={`by ${maker}`} />}</span>
          <Duration run={run} />
          <Chevron aria-hidden className="soft" />
        </Line>
      </button>
      {denials.length > 0 && (
        <p className="activity-beneath warn">Denied system calls: {denials.map(formatDenial).join(", ")}</p>
      )}
      {run.blocked?.[0] && (
        <div className="activity-beneath">
          <Blocked blocked={run.blocked} most={open ? run.blocked.length : 3} />
        </div>
      )}
      {(open || kind !== "interrupted") &&
        run.notes?.map(({ code, message, hint }) => (
          <p key={code + message} className="activity-beneath soft">
            <Prose text={`${message}.`} /> <Prose text={hint} />
          </p>
        ))}
      {kind === "running" && (
        <div className="activity-beneath row">
          <a className="button" href={`#${sandboxRoute(sandbox.name, "terminals", { run: run.id })}`}>
            <SquareTerminal aria-hidden />
            Watch in Terminals
          </a>
          <Button variant="danger" onClick={() => kill(run).catch(announceFailure)}>
            Kill
          </Button>
        </div>
      )}
      {open && <Details run={run} />}
    </li>
  );
});

const formatDenial = ({ name, count }: { name: string; count: number }) => `${name} ×${count.toLocaleString()}`;

function Duration({ run }: { run: Run }) {
  const now = useNow(run.ended_at ? null : 1000);
  const seconds = ((run.ended_at ? Date.parse(run.ended_at) : now) - Date.parse(run.started_at)) / 1000;
  return (
    <span className="activity-duration soft">
      {formatDuration(run.ended_at ? seconds : Math.max(Math.round(seconds), 1))}
    </span>
  );
}

function Details({ run }: { run: Run }) {
  const command = formatCommand(run.command);
  const probes = run.denied_syscalls?.filter(({ probe }) => probe) ?? [];
  return (
    <div className="activity-beneath activity-details">
      <div className={run.state === "ended" && run.output_bytes === 0 ? undefined : "activity-output card"}>
        <RunOutput run={run} />
      </div>
      {/* The row may have clipped it. */}
      {command.length > 24 && <CommandLine text={command} />}
      {probes.length > 0 && (
        <p className="soft">Also denied, though programs do without them: {probes.map(formatDenial).join(", ")}</p>
      )}
    </div>
  );
}
