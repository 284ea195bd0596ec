import { expect, test } from "vitest";
import { problemsOf } from "./problems";

test("only the problems of the file itself point at its lines", () => {
  expect(problemsOf('/p/Mine.yml:2: mem: "a.yaml:9: b" is bad\n/p/base.yaml:7: net: bad', "mine")).toEqual([
    { line: 2, text: 'mem: "a.yaml:9: b" is bad' },
    { text: "/p/base.yaml:7: net: bad" },
  ]);
  expect(problemsOf("the profile is larger than 256 KiB", "mine")).toEqual([]);
});
