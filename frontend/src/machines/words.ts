import { count, formatBytes } from "../kit/format";
import type { Step } from "../kit/Waiting";
import type { Machine } from "./data";

export const stateNames: Record<Machine["state"], string> = {
  absent: "Not made yet",
  starting: "Starting",
  running: "Running",
  stopping: "Stopping",
  stopped: "Stopped",
  broken: "Could not start",
};

const vmTypes: Record<string, string> = { vz: "Apple Virtualization", wsl2: "WSL 2", qemu: "QEMU" };

export function kindInWords({ kind, vm_type: type }: Machine): string {
  return kind === "local" ? "This computer" : `Lima VM${type ? ` on ${vmTypes[type] ?? type}` : ""}`;
}

/** What is not known is left out. */
export function sizeInWords({ cpus, memory_bytes: memory, disk_bytes: disk }: Machine): string[] {
  return [
    cpus && count(cpus, "CPU"),
    memory && `${formatBytes(memory)} of memory`,
    disk && `${formatBytes(disk)} of disk`,
  ].filter((part) => typeof part === "string");
}

export function sandboxesInWords({ sandboxes, running }: Machine): string {
  const stopped = sandboxes - running;
  const parts = [running && `${running.toLocaleString()} running`, stopped && `${stopped.toLocaleString()} stopped`];
  return parts.filter(Boolean).join(" · ") || "None";
}

export function stepsOf({ steps }: Pick<Machine, "steps">): Step[] {
  return steps.map(({ title, state, detail, bytes = 0, total_bytes: total, started_at, ended_at }) => {
    const started = started_at ? Date.parse(started_at) : undefined;
    const over = state === "done" || state === "failed";
    const amount =
      total && state !== "done" ? `${formatBytes(bytes)} of ${formatBytes(total)}` : formatBytes(total || bytes);
    return {
      name: title,
      started,
      // A step that had nothing to do has no times.
      ended: over ? (ended_at ? Date.parse(ended_at) : (started ?? 1)) : undefined,
      failed: state === "failed",
      amount: total || bytes ? amount : undefined,
      share: state === "running" && total ? Math.min(bytes / total, 1) : undefined,
      // Lima decorates its lines for a terminal.
      note: state === "running" ? detail?.replace(/^\( *\d+\/\d+\) |\p{Emoji_Presentation} ?/gu, "") : undefined,
    };
  });
}

/** How the events of machines read. Their detail is the machine's name. */
export const machineEvents: Record<string, string> = {
  "machine.starting": "Began to start the machine",
  "machine.started": "Started the machine",
  "machine.failed": "Could not start the machine",
  "machine.stopped": "Stopped the machine",
  "machine.resized": "Resized the machine",
  "machine.removed": "Deleted the machine",
};
