import { expect, test } from "vitest";
import { endingOf, filters, fold, type Run, sectionsOf } from "./entries";

const entry = (fields: Partial<Run> = {}, time = "2026-03-10T09:00:00") => ({
  time,
  run: {
    id: "r",
    sandbox: "work",
    command: [],
    tty: false,
    state: "ended",
    started_at: time,
    exit_code: 0,
    reason: "exited",
    output_bytes: 0,
    ...fields,
  } satisfies Run,
});

test("an ending is put in words, and a kill is no success whatever its code", () => {
  const killed = [{ code: "killed", message: "", hint: "" }];
  const runs: Partial<Run>[] = [{}, { exit_code: 2 }, { exit_code: 137, reason: "oom" }, { notes: killed }];
  expect(runs.map((fields) => endingOf(entry(fields).run))).toEqual([
    { kind: "succeeded", words: "Exit 0" },
    { kind: "failed", words: "Failed, exit 2" },
    { kind: "failed", words: "Out of memory, exit 137" },
    { kind: "interrupted", words: "Killed, exit 0" },
  ]);
});

test("only routine runs fold, and a probe is routine", () => {
  const probed = entry({ denied_syscalls: [{ name: "io_uring_setup", count: 1, probe: true }] });
  const denied = entry({ denied_syscalls: [{ name: "mount", count: 1 }] });
  const items = fold([...Array.from({ length: 10 }, () => probed), denied, entry(), entry()]);
  expect(items.map((item) => (Array.isArray(item) ? item.length : 1))).toEqual([1, 1, 1, 7, 1, 1, 1]);
  expect([probed, denied].map(filters.denials.keeps)).toEqual([false, true]);
});

test("live runs come first, and the rest go by day", () => {
  const entries = [entry(), entry({}, "2026-03-09T23:59:00"), entry({ state: "running" }, "2026-03-01T09:00:00")];
  const headings = sectionsOf(entries, new Date("2026-03-10T10:00:00")).map(([heading]) => heading);
  expect(headings).toEqual(["Running now", "Today", "Yesterday"]);
});
