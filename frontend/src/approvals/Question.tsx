import "./approvals.css";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { makerOf } from "../activity/makers";
import { useShortPath } from "../create/projects";
import { sandboxesQuery, useOwns } from "../data/queries";
import { count, formatTime } from "../kit/format";
import { Exact, Literal, Prose } from "../kit/Text";
import { useNow } from "../kit/Waiting";
import { sandboxRoute } from "../routes";
import { Answers } from "./Answers";
import type { Approval } from "./data";
import { formatTimeLeft, kinds } from "./words";

/** An approval that can be answered. Give it the approval's id as its key, so that nothing carries over to the next. */
export function Question({ approval, tools }: { approval: Approval; tools?: ReactNode }) {
  const { kind, state, sandbox, project, action, note, review, run, rule, why } = approval;
  const { icon: Icon, wants, wanted } = kinds[kind];
  const short = useShortPath();
  const owns = useOwns();
  const maker = makerOf(approval.asked_by, approval.asked_as);
  const waits = state === "waiting";
  // A missed question outlasts its sandbox, whose name may be another's by now.
  const gone = useQuery(sandboxesQuery).data?.every(({ id }) => id !== approval.sandbox_id) && !waits;
  // Of a run's question, the manager knows who made the sandbox.
  const asker = run && sandbox && (
    <>
      {gone ? "A run" : <a href={`#${sandboxRoute(sandbox, "terminals", { run })}`}>A run</a>}
      {maker && <Literal text={` in a sandbox made by ${maker}`} />}
      {gone && <span className="soft"> · since removed</span>}
    </>
  );
  return (
    <article className="question" aria-label={`${sandbox ?? "An agent"} ${waits ? wants : wanted}`}>
      <div className="question-text">
        <header className="row">
          <Icon aria-hidden className={waits ? "warn" : "soft"} />
          <h3 className="grow wrap">
            {sandbox ?? "An agent"} <span>{waits ? wants : wanted}</span>
          </h3>
          {tools}
        </header>
        <pre className="question-action">
          <Exact text={action} />
        </pre>
        <dl className="facts">
          <dt>Asked by</dt>
          <dd>
            {asker || <Literal text={maker || "The sandbox"} />}
            {approval.count > 1 && <span className="soft"> · {count(approval.count, "time")}</span>}
          </dd>
          {project && (
            <>
              <dt>Project</dt>
              <dd>
                <Literal text={short(project)} />
              </dd>
            </>
          )}
          <dt>Rule</dt>
          <dd>
            <code>
              <Literal text={rule} />
            </code>
            <p className="soft">
              <Prose text={why} />
            </p>
          </dd>
          {note && (
            <>
              <dt>It says</dt>
              <dd>
                <q>
                  <Literal text={note} />
                </q>
              </dd>
            </>
          )}
          {review && sandbox && (
            <>
              <dt>Changes</dt>
              <dd>
                <a href={`#${sandboxRoute(sandbox, "changes", { approval: approval.id })}`}>See what it would write</a>
              </dd>
            </>
          )}
          <dt>{waits ? "Waits" : "Since"}</dt>
          <dd>{waits ? <TimeLeft until={approval.expires_at} /> : formatTime(approval.created_at)}</dd>
        </dl>
      </div>
      {owns ? <Answers approval={approval} /> : <p className="soft">Only an owner can answer.</p>}
    </article>
  );
}

function TimeLeft({ until }: { until: string | undefined }) {
  const now = useNow(until ? 1000 : null);
  if (!until) {
    return "Until you answer";
  }
  return (
    <>
      <span role="timer">{formatTimeLeft(Date.parse(until) - now)}</span> more, and is then refused
    </>
  );
}
