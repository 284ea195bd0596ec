import "./tools.css";
import { Blocks } from "lucide-react";
import { Line } from "../activity/Line";
import { Exact } from "../kit/Text";
import type { Call } from "./words";

/** A call in a sandbox's timeline. */
export function CallRow({ time, call: { name, outcome, failed, took, args } }: { time: string; call: Call }) {
  return (
    <li className="activity-entry">
      <div className="activity-line">
        <Line time={time} icon={Blocks} tone={failed ? "bad" : undefined}>
          <span className="grow clip">
            Called{" "}
            <code>
              <Exact text={name} />
            </code>
          </span>
          <span className={failed ? "bad" : "soft"}>{outcome}</span>
          <span className="activity-maker" />
          <span className="activity-duration soft tools-took">{took}</span>
        </Line>
      </div>
      {args !== "{}" && (
        <p className="activity-beneath soft">
          <code>
            <Exact text={args} />
          </code>
        </p>
      )}
    </li>
  );
}
