import { expect, test } from "vitest";
import { type Choice, type Chunk, contentOf, keysOf, textOf } from "./merge";

const merged = (text: string): Chunk => ({ conflict: false, text, project: "", base: "", draft: "" });
const clash = (project: string, draft: string): Chunk => ({ conflict: true, text: "", project, base: "", draft });

test("a file is whole only once every conflict has its own choice", () => {
  const chunks = [merged("a\n"), clash("p\n", ""), merged("b\n"), clash("p\n", "")];
  const [, first = "", , second = ""] = keysOf(chunks);
  const choices = new Map<string, Choice>([[first, { take: "draft" }]]);
  expect(contentOf(chunks, choices)).toBeUndefined();
  choices.set(second, { take: "project" });
  expect(contentOf(chunks, choices)).toBe("a\nb\np\n");
  expect(contentOf([merged("new\n"), ...chunks], choices)).toBe("new\na\nb\np\n");
  expect(contentOf([clash("p\n", "written since\n")], choices)).toBeUndefined();
});

test("lines keep their endings, and never run together", () => {
  expect(textOf(clash("p\r\n", "d\r\n"), { take: "edit", text: "x\ny" })).toBe("x\r\ny\r\n");
  expect(textOf(clash("p\n", "d\n"), { take: "edit", text: "" })).toBe("");
  expect(textOf(clash("p", "d"), { take: "edit", text: "last" })).toBe("last");
  expect(textOf(clash("p", "d"), { take: "both" })).toBe("p\nd");
});
