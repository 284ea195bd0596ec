import { count, formatBytes } from "../kit/format";
import type { Step } from "../kit/Waiting";
import type { Machine } from "./data";

const stateNames: Record<Machine["state"], string> = {
  absent: "Not made yet",
  starting: "Starting",
  running: "Running",
  stopping: "Stopping",
  stopped: "Stopped",
  broken: "Could not start",
  unreachable: "Unreachable",
};

/** A cluster holds no sandbox itself. Its pods are machines of their own. */
export const isPool = ({ kind, pool }: Machine) => kind === "kube" && !pool;

/** A VM that nobody has asked for. */
export const isSpare = (machine: Machine) => machine.kind === "lima" && machine.state === "absent" && !machine.default;

export function stateInWords(machine: Machine): string {
  const { state, pool, members, sandboxes } = machine;
  if (isPool(machine) && !members?.length && (state === "absent" || state === "stopped")) {
    return "No pods";
  }
  return state === "absent" && pool && sandboxes > 0 ? "Gone" : stateNames[state];
}

const vmTypes: Record<string, string> = { vz: "Apple Virtualization", wsl2: "WSL 2", qemu: "QEMU" };

export function kindInWords({ kind, pool, vm_type: type }: Machine): string {
  return {
    local: "This computer",
    lima: `Lima VM${type ? ` on ${vmTypes[type] ?? type}` : ""}`,
    ssh: "SSH host",
    kube: pool ? "Pod" : "Kubernetes",
    unknown: "Unknown",
  }[kind];
}

export function podsInWords(kube: NonNullable<Machine["kube"]>): string {
  const { per_pod: most, volume, storage_class: storage, runtime_class: runtime, node_selector: labels = {} } = kube;
  return [
    most === 1 ? "One for each sandbox" : most && `Up to ${most} sandboxes in each`,
    volume === "none" ? "no volume" : volume && `persistent volume${storage ? ` (${storage})` : ""}`,
    runtime && `runtime ${runtime}`,
    ...Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    ...(kube.tolerations ?? []).map((taint) => `tolerates ${taint}`),
    kube.privileged && "privileged",
  ]
    .filter(Boolean)
    .join(" · ");
}

/** A cluster echoes one of its pods, and they its warnings. This leaves each thing in the one place where it belongs. */
export function withoutEchoes(pool: Machine, pods: Machine[]): [Machine, Machine[]] {
  if (pods.length === 0) {
    return [pool, pods];
  }
  const away = pool.state === "unreachable";
  const borrowed = !away && pods.some(({ problem }) => problem?.message === pool.problem?.message);
  const own = (pod: Machine) => ({
    ...pod,
    warnings: pod.warnings?.filter(({ code }) => !pool.warnings?.some((said) => said.code === code)),
    problem: away && pod.state === "unreachable" ? undefined : pod.problem,
  });
  return [{ ...pool, steps: [], problem: borrowed ? undefined : pool.problem }, pods.map(own)];
}

/** What making a sandbox there would wait for. */
export function waitInWords(machine: Machine): string | undefined {
  const { kind, state } = machine;
  if (state === "unreachable") {
    return "It does not answer just now.";
  }
  if (kind === "kube") {
    return "It may wait for a new pod.";
  }
  const waits: Partial<typeof stateNames> = {
    absent: kind === "lima" ? "It is made first, which takes a few minutes." : "It is started first.",
    stopped: "It is started first.",
    broken: "Its last start failed. It is tried again.",
  };
  return waits[state];
}

/** A VM or a pod is deleted. A host or a cluster is only removed from Draftbox. */
export function removalOf({ kind, pool, sandboxes }: Machine): { verb: string; done: string; effect: string } {
  const held = sandboxes > 0 ? `, and ${count(sandboxes, "sandbox", "sandboxes")} with it` : "";
  const kept = "Your projects stay as they are.";
  if (kind === "lima" || pool) {
    const [what, next] = pool ? ["pod", ""] : ["VM", " It is made anew when it is next needed."];
    return { verb: "Delete", done: "Deleted", effect: `This deletes the ${what}${held}. ${kept}${next}` };
  }
  const effect = `Draftbox forgets this machine, and deletes all that it keeps there${held}. ${kept}`;
  return { verb: "Remove", done: "Removed", effect };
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
  "machine.added": "Added the machine",
  "machine.unreachable": "Lost touch with the machine",
  "machine.reached": "Regained touch with the machine",
  "machine.starting": "Began to start the machine",
  "machine.started": "Started the machine",
  "machine.failed": "Could not start the machine",
  "machine.stopped": "Stopped the machine",
  "machine.resized": "Resized the machine",
  "machine.removed": "Deleted the machine",
};
