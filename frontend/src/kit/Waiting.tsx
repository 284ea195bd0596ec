import { Check, Circle, CircleDot, X } from "lucide-react";
import { useEffect, useState } from "react";
import { formatDuration } from "./format";

/** The time, which renders again at each interval. With null it stands still. */
export function useNow(interval: number | null): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (interval !== null) {
      const timer = setInterval(() => setNow(Date.now()), interval);
      return () => clearInterval(timer);
    }
  }, [interval]);
  return now;
}

/** Names the one thing that a pane waits for. */
export function Waiting({ children }: { children: string }) {
  const [since] = useState(Date.now);
  const seconds = Math.round((useNow(1000) - since) / 1000);
  return (
    <p className="waiting" role="status">
      {children}… <span aria-hidden>{seconds > 0 && formatDuration(seconds)}</span>
    </p>
  );
}

export interface Step {
  name: string;
  /** In milliseconds, as from Date.now. */
  started?: number;
  ended?: number;
  failed?: boolean;
  /** How far it has come. It is shown in place of the name. */
  progress?: string;
}

/** A longer wait, itemised. */
export function Steps({ steps }: { steps: Step[] }) {
  const now = useNow(steps.some((step) => step.started && !step.ended) ? 100 : null);
  return (
    <ol className="steps">
      {steps.map(({ name, started, ended, failed, progress }) => {
        const Icon = failed ? X : ended ? Check : started ? CircleDot : Circle;
        return (
          <li key={name} className={started ? "row" : "row soft"}>
            <Icon aria-hidden className={failed ? "bad" : ended ? "ok" : ""} />
            <span className="grow">{progress ?? name}</span>
            {started && <span className="soft">{formatDuration(((ended ?? now) - started) / 1000)}</span>}
          </li>
        );
      })}
    </ol>
  );
}
