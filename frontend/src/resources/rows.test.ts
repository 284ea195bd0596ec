import { expect, test } from "vitest";
import { nextPoll, sorted, steady } from "./rows";

const used = (pid: number, seconds: number) => ({
  pid,
  parent: 1,
  run: "",
  command: ["sh"],
  state: "R",
  threads: 1,
  memory_bytes: 0,
  cpu_seconds: seconds,
});

test("CPU is the use between two polls of the same process", () => {
  const first = nextPoll(undefined, [used(2, 10), used(3, 5)], 0);
  const { rows } = nextPoll(first, [used(2, 11), used(3, 0), used(4, 9)], 2000);
  expect(rows.map((row) => row.percent)).toEqual([50, undefined, undefined]);
});

test("held rows keep their places", () => {
  const first = nextPoll(undefined, [used(2, 0), used(3, 0), used(4, 0)], 0);
  const { rows } = nextPoll(first, [used(3, 0), used(4, 1), used(5, 0)], 1000);
  const busiest = sorted(rows, { column: "CPU", descending: true });
  expect(busiest.map((row) => row.pid)).toEqual([4, 3, 5]);
  expect(steady(first.rows, busiest).map((row) => (row.ended ? -row.pid : row.pid))).toEqual([-2, 3, 4, 5]);
});
