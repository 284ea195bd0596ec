import { expect, test } from "vitest";
import { formatBytes, formatCommand, formatDuration, quote, splitBeyondAscii, visible } from "./format";

test("sizes and times round into the next unit", () => {
  expect([0, 1023, 1536, 1048575, 268435456].map(formatBytes)).toEqual([
    "0 B",
    "1023 B",
    "1.5 KiB",
    "1 MiB",
    "256 MiB",
  ]);
  expect([0.004, 0.9999, 59.6, 61, 7200].map(formatDuration)).toEqual(["4 ms", "1 s", "1 min", "1 min 1 s", "2 h"]);
});

test("a command reads as it would be typed", () => {
  expect(formatCommand(["sh", "-c", "echo 'a b'", ""])).toBe(`sh -c 'echo '\\''a b'\\''' ''`);
});

test("no backslash is left inside quotes, where fish would read it", () => {
  expect(quote(String.raw`a\';id #`)).toBe(String.raw`'a'\\''\'';id #'`);
});

test("what would hide or reorder text is spelled out", () => {
  expect(visible("a\u001b[2J\n\u202etxt.exe\udcff 日本😀")).toBe("a\\e[2J\\n\\u{202e}txt.exe\\xff 日本😀");
});

test("what could pose as ASCII gets its code, and what has no shape gets only that", () => {
  expect(splitBeyondAscii("p\u0430y\u00a0\u3164\u200b\n\udcff😀").filter((_, i) => i % 2)).toEqual([
    "\u0430\\u{430}",
    "\\u{a0}",
    "\\u{3164}",
    "\\u{200b}",
    "\\n",
    "\\xff",
    "😀\\u{1f600}",
  ]);
});
