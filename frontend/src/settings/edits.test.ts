import { expect, test } from "vitest";
import { changesOf, exactSize } from "./edits";

test("a size is written without rounding", () => {
  expect([2 ** 30, 1536 * 2 ** 20, 100_000_001].map(exactSize)).toEqual(["1g", "1536m", "100000001b"]);
});

test("only what differs is sent", () => {
  const limits = { cpu: 2, memory_bytes: 2 ** 30, pids: 64, disk_bytes: 0, timeout_seconds: 0, lifetime_seconds: 0 };
  expect(changesOf({ cpu: " 1.5 ", memory: "1g", pids: "" }, limits)).toEqual({ cpu: "1.5" });
  // The field shows a rounded size, which must not become the limit.
  expect(changesOf({ memory: "18 GiB" }, { ...limits, memory_bytes: 18077 * 2 ** 20 })).toEqual({});
});
