import "./approvals.css";
import type { Schemas } from "@draftbox/sdk";
import { Exact, Prose } from "../kit/Text";

/** These hints tell the agent to give up, which is no advice for the person who reads this. */
const forAgent = /^Do (not try again|without it)/;

/** What a run tried and was refused, and why. */
export function Blocked({ blocked, most }: { blocked: Schemas["Blocked"][]; most: number }) {
  return (
    <ul className="blocked" aria-label="Blocked">
      {blocked.slice(0, most).map(({ kind, action, why, hint, count, dry_run }) => (
        <li key={kind + action + why}>
          <span className="warn">{dry_run ? "Would have been stopped" : "Blocked"}</span>{" "}
          <code>
            <Exact text={action} most={200} />
          </code>
          {count > 1 && ` ×${count.toLocaleString()}`}{" "}
          <span className="soft">
            <Prose text={why.replace(/\.?$/, ".")} /> {hint && !forAgent.test(hint) && <Prose text={hint} />}
          </span>
        </li>
      ))}
      {blocked.length > most && <li className="soft">And {blocked.length - most} more.</li>}
    </ul>
  );
}
