import { expect, test } from "vitest";
import { askTogether } from "./batch";
import type { Change } from "./list";
import { parsePatch } from "./patch";
import { pathsToApply } from "./selection";
import { inTreeOrder, rowsOf } from "./tree";
import { editsOf } from "./words";

const changes = (...lines: string[]) =>
  lines.map((line): Change => ({ status: line[0] as Change["status"], path: line.slice(2), kind: "file", size: 0 }));

test("a patch's sections go to their own paths, whatever the lines hold", () => {
  const patches = parsePatch(
    [
      "diff --git a/x b/y b/x b/y",
      "--- a/x b/y\t",
      "+++ b/x b/y\t",
      "@@ -7,2 +7 @@",
      "--- a/other",
      "-diff --git a/z b/z",
      "+new\r",
      "\\ No newline at end of file",
      String.raw`diff --git "a/\303\251\351\\n\"\n" "b/\303\251\351\\n\"\n"`,
      "old mode 100644",
      "new mode 100755",
      "",
    ].join("\n"),
  );
  expect([...patches.keys()]).toEqual(["x b/y", 'é\udce9\\n"\n']);
  expect([...patches.values()]).toMatchObject([
    {
      hunks: [
        {
          changes: [
            { type: "delete", content: "-- a/other", lineNumber: 7 },
            { type: "delete", lineNumber: 8 },
            { type: "insert", content: "new\r", ending: "none" },
          ],
        },
      ],
    },
    { oldMode: "100644", newMode: "100755", hunks: [] },
  ]);
});

test("the tree puts folders first, and joins those that hold only one another", () => {
  const ordered = inTreeOrder(changes("M a.txt", "M a/b/c/2", "M A/x", "M a/b/c/1", "M a/b/d", "M a-b/c/e"));
  const drawn = (...closed: string[]) =>
    rowsOf(ordered, new Set(closed)).map((row) => " ".repeat(row.depth) + row.name);
  expect(drawn()).toEqual(["A", " x", "a/b", " c", "  1", "  2", " d", "a-b/c", " e", "a.txt"]);
  expect(drawn("a/b", "A")).toEqual(["A", "a/b", "a-b/c", " e", "a.txt"]);
});

test("a folder is named only where all its changes are chosen deletions", () => {
  const all = changes("D gone/a", "D gone/deep/b", "D kept/a", "A kept/b");
  expect(pathsToApply(all, all)).toEqual(["gone", "kept/a", "kept/b"]);
  expect(pathsToApply(all.slice(0, 1), all)).toEqual(["gone/a"]);
  expect(pathsToApply(all.slice(0, 2), [...all, ...changes("A gone/new")])).toEqual(["gone/a", "gone/deep"]);
});

test("edits are whole words, and unlike lines have none", () => {
  expect(editsOf("let total = 😀;", "let totals = 😁;").map(String)).toEqual(["4,9,12,14", "4,10,13,15"]);
  expect(editsOf("return nothing", "import something")).toEqual([[], []]);
});

test("one bad item fails alone", async () => {
  const [served, failed]: [number[], number[]] = [[], []];
  const ask = async (items: number[]) => void (items.includes(3) ? await Promise.reject() : served.push(...items));
  await askTogether([1, 2, 3, 4, 5], ask, (item) => failed.push(item));
  expect([served.sort(), failed]).toEqual([[1, 2, 4, 5], [3]]);
});
