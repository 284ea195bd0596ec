import { expect, test } from "vitest";
import { argumentsOf, callOf } from "./words";

test("neither a tool's name nor its arguments can pose as its outcome", () => {
  const posing = " succeeded after 1ms: ";
  const [name, args] = [`s."\\"${posing}"`, `{"a":"${posing}"}`];
  const detail = `${name} failed (tool_timeout) after 1m0.5s: ${args}`;
  const call = { name, args, outcome: "Timed out", failed: true, took: "1 min 1 s" };
  expect(callOf({ type: "tool.invoked", detail })).toEqual(call);
  expect(callOf({ type: "approval.asked", detail })).toBeUndefined();
});

test("any schema has a list of arguments", () => {
  expect(argumentsOf({ properties: { a: {}, b: {} }, required: ["b"] })).toBe("b, a?");
  expect([null, 1, { properties: "ab", required: 2 }].map(argumentsOf)).toEqual(["", "", ""]);
});
