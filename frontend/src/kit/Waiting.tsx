import { Check, Circle, CircleDot, X } from "lucide-react";
import { useEffect, useState } from "react";
import { formatDuration } from "./format";
import { Literal } from "./Text";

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
  /** How much it has moved, in words. */
  amount?: string;
  /** From 0 to 1. It draws a bar. */
  share?: number;
  /** The last thing that was heard of it. */
  note?: string;
}

/** A longer wait, itemised. */
export function Steps({ steps, label, wholeNotes }: { steps: Step[]; label?: string; wholeNotes?: boolean }) {
  const now = useNow(steps.some((step) => step.started && !step.ended) ? 100 : null);
  return (
    <ol className="steps" aria-label={label}>
      {steps.map(({ name, started, ended, failed, progress, amount, share, note }) => {
        const Icon = failed ? X : ended ? Check : started ? CircleDot : Circle;
        const state = failed ? "Failed" : ended ? "Done" : started ? "Under way" : "Waiting";
        return (
          <li key={name}>
            <div className={started || ended ? "row" : "row soft"}>
              <Icon role="img" aria-label={state} aria-hidden={false} className={failed ? "bad" : ended ? "ok" : ""} />
              <span className="grow">{progress ?? name}</span>
              {amount && <span className="soft">{amount}</span>}
              {started && <span className="soft step-time">{formatDuration(((ended ?? now) - started) / 1000)}</span>}
            </div>
            {share !== undefined && <progress aria-label={name} value={share} />}
            {note && (
              <p className={`soft step-note ${wholeNotes ? "wrap" : "clip"}`}>
                <Literal text={note} />
              </p>
            )}
          </li>
        );
      })}
    </ol>
  );
}
