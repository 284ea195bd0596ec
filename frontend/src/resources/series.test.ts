import { expect, test } from "vitest";
import { inWindow, lineOf, type Measure, measures, momentAt, type Sample, scaleOf } from "./series";

const [MiB, GiB] = [2 ** 20, 2 ** 30];
const now = "2026-01-01T12:00:00Z";
const sample = (age: number, gap = false): Sample => ({
  time: new Date(Date.parse(now) - age * 1000).toISOString(),
  cpu: gap ? undefined : 1,
  throttled: false,
  memory_bytes: age,
  pids: 1,
  disk_bytes: 0,
  oom_kills: 0,
  gap,
});

test("a scale fits the load, holds still, and reaches for a near limit", () => {
  expect(scaleOf(30 * MiB, 12 * GiB, 4 * MiB)).toBe(32 * MiB);
  expect([0.7, 0.98, 1.03].map((peak) => scaleOf(peak, 16, 0.5))).toEqual([1, 1, 1]);
  expect(scaleOf(0.98, 3, 0.5)).toBe(4);
  expect(scaleOf(0, 0.1, 0.5)).toBe(0.125);
  expect(scaleOf(0, 0, 0.5)).toBe(0.5);
});

test("nothing is drawn or read in a gap", () => {
  const samples = [sample(70), sample(62), sample(58), sample(10, true), sample(6)];
  const moments = inWindow({ samples, now }, 60);
  expect(lineOf(moments, measures[1] as Measure)).toEqual([
    [-62, -58, -34, -10, -6],
    [62, 58, null, 10, 6],
  ]);
  expect([-30, -10.5, -7.5, 0].map((at) => momentAt(moments, at)?.at)).toEqual([undefined, -10, -6, undefined]);
});
