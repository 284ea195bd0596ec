import { expect, test } from "vitest";
import { add, type Layout, type Pane, type Part, parseLayout, reconcile, remove, select } from "./layout";

const pane = (run: string, origin: Pane["origin"] = "own"): Pane => ({ run, title: run, origin });

function sketch({ tabs, current }: Layout): string {
  const draw = (part: Part): string =>
    "run" in part ? part.run : `(${part.parts.map(draw).join(part.direction === "right" ? "|" : "/")})`;
  return `${tabs.map(draw).join(" ")} at ${current}`;
}

const one = add(parseLayout(null), pane("a"));
const split = add(add(add(one, pane("b")), pane("c"), { run: "b", how: "right" }), pane("d"), {
  run: "c",
  how: "down",
});

test("closing a pane hands its room and its keys to a neighbour", () => {
  expect(sketch(split)).toBe("a (b|(c/d)) at d");
  expect(sketch(remove(split, "d"))).toBe("a (b|c) at c");
  expect(sketch(remove(select(split, "b"), "b"))).toBe("a (c/d) at c");
  expect(sketch(remove(split, "a"))).toBe("(b|(c/d)) at d");
  expect(sketch(remove(one, "a"))).toBe(" at ");
});

test("a run has one pane, even if its place has gone", () => {
  expect(sketch(add(split, pane("a"), { run: "c", how: "instead" }))).toBe("(b|(a/d)) at a");
  expect(sketch(add(one, pane("b"), { run: "gone", how: "right" }))).toBe("a b at b");
});

test("found runs take no keys, and leave when they end unless they were looked at", () => {
  const found = ["x", "y", "z"].map((run) => pane(run, "found"));
  const grown = reconcile({ ...one, hidden: ["z"] }, ["a", "x", "y", "z"], found);
  expect(sketch(grown)).toBe("a x y at a");
  const later = reconcile(select(grown, "y"), [], []);
  expect([sketch(later), later.hidden]).toEqual(["a y at y", []]);
});

test("a damaged memory costs only the damaged tabs", () => {
  expect(parseLayout(JSON.parse(JSON.stringify(split)))).toEqual(split);
  const damaged = { tabs: [null, { run: 1 }, { ...split.tabs[1], parts: [] }, pane("a")], current: 7, hidden: "x" };
  expect(parseLayout(damaged)).toEqual({ tabs: [pane("a")], current: "", hidden: [] });
});
