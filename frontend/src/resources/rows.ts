// The process list's rows: their rates, their order, and how they hold still.
import type { Schemas } from "@draftbox/sdk";
import { formatCommand } from "../kit/format";

type Process = Schemas["Process"];

export interface Row extends Process {
  line: string;
  /** Of one core. It takes two polls to know. */
  percent?: number;
  ended?: boolean;
}

export interface Poll {
  /** In milliseconds. */
  time: number;
  rows: Row[];
}

export function nextPoll(last: Poll | undefined, processes: Process[], time: number): Poll {
  const before = new Map(last?.rows.map((row) => [row.pid, row.cpu_seconds]));
  const elapsed = (time - (last?.time ?? time)) / 1000;
  const rows = processes.map((process) => {
    const used = process.cpu_seconds - (before.get(process.pid) ?? Number.NaN);
    // Less than before means that the pid has passed to another process.
    const percent = elapsed > 0 && used >= 0 ? (used / elapsed) * 100 : undefined;
    return { ...process, percent, line: process.command.length > 0 ? formatCommand(process.command) : "(no command)" };
  });
  return { time, rows };
}

const states: Record<string, string> = {
  R: "Running",
  S: "Sleeping",
  I: "Idle",
  D: "Waiting",
  T: "Paused",
  t: "Traced",
  Z: "Zombie",
};

export const stateOf = (row: Row) => (row.ended ? "Ended" : (states[row.state] ?? row.state));

export const columns = {
  PID: (row: Row) => row.pid,
  Command: (row: Row) => row.line,
  CPU: (row: Row) => Math.round(row.percent ?? 0),
  Memory: (row: Row) => row.memory_bytes,
  Threads: (row: Row) => row.threads,
  State: stateOf,
};

export interface Order {
  column: keyof typeof columns;
  descending: boolean;
}

export function sorted(rows: Row[], { column, descending }: Order): Row[] {
  const key = columns[column];
  return rows.toSorted((a, b) => {
    const [x, y] = descending ? [key(b), key(a)] : [key(a), key(b)];
    return x < y ? -1 : x > y ? 1 : a.pid - b.pid;
  });
}

/** Keeps each held row in its place, even once its process has ended, so that a click meets the row it was aimed at. */
export function steady(held: Row[], rows: Row[]): Row[] {
  const fresh = new Map(rows.map((row) => [row.pid, row]));
  const placed = new Set(held.map((row) => row.pid));
  return [
    ...held.map((row) => fresh.get(row.pid) ?? { ...row, ended: true, percent: undefined }),
    ...rows.filter((row) => !placed.has(row.pid)),
  ];
}
