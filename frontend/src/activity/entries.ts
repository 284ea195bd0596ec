// What the timeline shows, and in what order.
import type { Schemas } from "@draftbox/sdk";
import { callOf } from "../tools/words";

export type Entry = Schemas["Activity"];
export type Run = Schemas["Run"];

export const keyOf = ({ run, event }: Entry) => run?.id ?? `event-${event?.seq}`;
export const isLive = ({ run }: Entry) => run?.state === "running";

/** Leaves out probes, which programs try and do without. */
export const denialsOf = (run: Run) => run.denied_syscalls?.filter(({ probe }) => !probe) ?? [];

const reasons: Record<string, string> = {
  timeout: "Timed out",
  oom: "Out of memory",
  disk: "Disk limit",
  denied: "Denied",
};
const interruptions: Record<string, string> = { killed: "Killed", stopped: "Sandbox stopped" };

export interface Ending {
  kind: "running" | "succeeded" | "interrupted" | "failed";
  words: string;
}

export function endingOf({ state, exit_code: code, reason = "exited", signal, notes }: Run): Ending {
  if (state === "running") {
    return { kind: "running", words: "Running" };
  }
  const exit = `exit ${code ?? "unknown"}`;
  const interruption = notes?.map((note) => interruptions[note.code]).find(Boolean);
  const why = reasons[reason] ?? interruption ?? (reason === "signaled" ? `Signal ${signal ?? ""}`.trim() : undefined);
  if (why) {
    return { kind: why === interruption ? "interrupted" : "failed", words: `${why}, ${exit}` };
  }
  return code === 0 ? { kind: "succeeded", words: "Exit 0" } : { kind: "failed", words: `Failed, ${exit}` };
}

export const filters = {
  all: { label: "All", none: "Nothing", keeps: () => true },
  runs: { label: "Runs", none: "No runs", keeps: ({ run }) => run !== undefined },
  failures: {
    label: "Failures",
    none: "No failures",
    keeps: ({ run, event }) => (run ? endingOf(run).kind === "failed" : !!event && !!callOf(event)?.failed),
  },
  denials: {
    label: "Denials",
    none: "No denials",
    keeps: ({ run, event }) =>
      run
        ? denialsOf(run).length > 0 || run.reason === "denied" || !!run.blocked?.length
        : /\.(blocked|denied|missed)$/.test(event?.type ?? ""),
  },
  access: {
    label: "Access",
    none: "No approvals, grants, connections or tool calls",
    keeps: ({ event }) => /^(approval|grant|action|net|port|tool)\./.test(event?.type ?? ""),
  },
  draft: {
    label: "Draft",
    none: "No applies, discards or snapshots",
    keeps: ({ event }) => /^(draft|snapshot)\./.test(event?.type ?? ""),
  },
} satisfies Record<string, { label: string; none: string; keeps(entry: Entry): boolean }>;

export type Filter = keyof typeof filters;

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

function dayOf(time: string, now: Date): string {
  const day = new Date(time).toDateString();
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1);
  return (
    { [now.toDateString()]: "Today", [yesterday.toDateString()]: "Yesterday" }[day] ?? dates.format(new Date(time))
  );
}

/** Entries under their headings. Live runs come first, or a busy agent would bury them. */
export function sectionsOf(entries: Entry[], now = new Date()): [string, Entry[]][] {
  const sections = new Map<string, Entry[]>([["Running now", []]]);
  for (const entry of entries) {
    const heading = isLive(entry) ? "Running now" : dayOf(entry.time, now);
    const section = sections.get(heading) ?? [];
    section.push(entry);
    sections.set(heading, section);
  }
  return [...sections].filter(([, section]) => section.length > 0);
}

const isRoutine = ({ run }: Entry) =>
  !!run &&
  endingOf(run).kind === "succeeded" &&
  denialsOf(run).length === 0 &&
  !run.notes?.length &&
  !run.blocked?.length;

/** Gathers each long stretch of routine runs, past its first three, into a list of its own. */
export function fold(entries: Entry[]): (Entry | Entry[])[] {
  const items: (Entry | Entry[])[] = [];
  let stretch: Entry[] = [];
  const close = () => {
    items.push(...(stretch.length < 8 ? stretch : [...stretch.slice(0, 3), stretch.slice(3)]));
    stretch = [];
  };
  for (const entry of entries) {
    if (isRoutine(entry)) {
      stretch.push(entry);
    } else {
      close();
      items.push(entry);
    }
  }
  close();
  return items;
}
