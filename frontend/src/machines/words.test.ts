import { expect, test } from "vitest";
import { stepsOf } from "./words";

const [started_at, ended_at] = ["2026-01-01T00:00:00Z", "2026-01-01T00:00:05Z"];
const download = { name: "download", title: "Download", started_at, detail: "( 1/3) 🕐 heard" } as const;

test("a step has a bar only while it runs towards a known size", () => {
  const steps = stepsOf({
    steps: [
      { ...download, state: "running", bytes: 1 << 20, total_bytes: 4 << 20 },
      { ...download, state: "running", bytes: 5 << 20, total_bytes: 4 << 20 },
      { ...download, state: "running", bytes: 1 << 20 },
      { ...download, state: "done", bytes: 3 << 20, total_bytes: 4 << 20, ended_at },
      { ...download, state: "failed", bytes: 1 << 20, total_bytes: 4 << 20, ended_at },
    ],
  });
  expect(steps.map(({ amount, share, note, failed }) => [amount, share, note, failed])).toEqual([
    ["1 MiB of 4 MiB", 0.25, "heard", false],
    ["5 MiB of 4 MiB", 1, "heard", false],
    ["1 MiB", undefined, "heard", false],
    ["4 MiB", undefined, undefined, false],
    ["1 MiB of 4 MiB", undefined, undefined, true],
  ]);
});

test("a step that had nothing to do is over, and one that waits has not begun", () => {
  const [idle, waiting] = stepsOf({
    steps: [
      { name: "download", title: "Download", state: "done" },
      { name: "boot", title: "Boot", state: "waiting" },
    ],
  });
  expect([idle?.started, Boolean(idle?.ended)]).toEqual([undefined, true]);
  expect([waiting?.started, waiting?.ended, waiting?.amount]).toEqual([undefined, undefined, undefined]);
});
