import { execFileSync } from "node:child_process";
import { encodeText } from "@draftbox/sdk";
import { expect, test } from "vitest";
import { decodeBytes, readAtMost, textOf } from "./bytes";
import { pathInRoute, resolvePath, shellWord } from "./paths";

const names = ["plain", "a b+c&d=%41", "it's $(x) !", "a\\';echo b #\\", "é💀\udce9\n\u001b'"];

test("any name comes back from a route, and from a shell", () => {
  for (const name of names) {
    expect(pathInRoute(`#/files?path=${encodeText(name)}`)).toBe(name);
    expect(decodeBytes(execFileSync("bash", ["-c", `printf %s ${shellWord(name)}`]))).toBe(name);
  }
});

test("a link's target is relative inside the draft, and absolute outside", () => {
  const targets = ["b", "../c/", "/p/shop/d", "../../shop2", "/", ".."];
  const resolved = targets.map((target) => resolvePath("/p/shop", "src", target));
  expect(resolved).toEqual(["src/b", "c", "d", "/p/shop2", "/", ""]);
});

test("text is read as it was saved", () => {
  const files = [
    Buffer.from("\ufeffé"),
    Buffer.from("\ufeffé", "utf16le"),
    Buffer.from("é", "latin1"),
    Buffer.alloc(1),
  ];
  expect(files.map(textOf)).toEqual(["é", "é", "\udce9", null]);
});

test("a body is read up to its limit", async () => {
  expect((await readAtMost(new Response("1234"), 4))?.size).toBe(4);
  expect(await readAtMost(new Response("12345"), 4)).toBeNull();
});
