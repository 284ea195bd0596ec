// Where the user last was, so that coming back leads to the same place.
import type { Glance, Sandbox } from "../data/queries";
import { recall, remember } from "../kit/store";
import type { Tab } from "../routes";

const lastTabs = new Map<string, Tab>();

export function visit(sandbox: Pick<Sandbox, "id">, tab: Tab): void {
  lastTabs.set(sandbox.id, tab);
  remember("sandbox", sandbox.id);
}

export function lastVisited(): unknown {
  return recall("sandbox");
}

/** At a first visit, a sandbox whose work is done opens on its changes. */
export function tabToOpen(sandbox: Sandbox, glance: Glance | undefined): Tab {
  const done = glance?.live_runs === 0 && (glance.summary?.changes ?? 0) > 0;
  return lastTabs.get(sandbox.id) ?? (done ? "changes" : "terminals");
}
