import { type Agent, statusTones } from "../agent/data";
import { connected } from "../data/live";
import type { Sandbox } from "../data/queries";
import { useStore } from "../kit/store";

type State = Sandbox["state"];

export const stateNames: Record<State, string> = {
  creating: "Starting",
  running: "Running",
  stopped: "Stopped",
  removing: "Being removed",
  unknown: "Unknown",
};

const tones: Partial<Record<State, string>> = { running: "ok", unknown: "warn" };

/** It loses its colour while the manager or its machine is away, since the state is then not known. */
export function StateDot({ state, agent, away }: { state: State; agent?: Agent; away?: boolean }) {
  const tone = agent ? statusTones[agent.status] : tones[state];
  return <span className={`dot ${(useStore(connected) && !away && tone) || ""}`} />;
}
