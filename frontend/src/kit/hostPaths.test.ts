import { expect, test } from "vitest";
import { baseName, driveIn, shellPath, shorten } from "./hostPaths";

test("a backslash parts names only on Windows", () => {
  const names = {
    "/a/b\\c/": "b\\c",
    "/": "/",
    "C:\\Users\\x\\p": "p",
    "c:/Users/x\\my p\\": "my p",
    "D:\\": "D:",
    "~\\code\\p": "p",
    "\\\\server\\share\\p": "p",
    "\\\\?\\C:\\long\\p": "p",
  };
  expect(Object.keys(names).map(baseName)).toEqual(Object.values(names));
});

test("a letter and a colon name a drive", () => {
  expect(["d:", " D:\\", "d:/"].map(driveIn)).toEqual(["D:\\", "D:\\", "D:\\"]);
  expect(["d", "dd:", "d:x", ""].filter(driveIn)).toEqual([]);
});

test("only the home folder itself becomes ~", () => {
  const paths = ["/home/a", "/home/a/x", "/home/ab", "/home/a\\b", "/home/A/x"];
  expect(paths.map((path) => shorten(path, "/home/a"))).toEqual(["~", "~/x", ...paths.slice(2)]);
  expect(shorten("/home/a", undefined)).toBe("/home/a");
});

test("on Windows the home folder is found in any case and with either slash", () => {
  const short = {
    "C:\\Users\\x": "~",
    "C:\\Users\\x\\p": "~\\p",
    "c:\\users\\X\\My P": "~\\My P",
    "C:/Users/x/p": "~/p",
    "C:\\Users\\xy\\p": "C:\\Users\\xy\\p",
    "D:\\Users\\x\\p": "D:\\Users\\x\\p",
    "C:\\": "C:\\",
  };
  expect(Object.keys(short).map((path) => shorten(path, "C:\\Users\\x"))).toEqual(Object.values(short));
});

test("a path is quoted for the shell of its own system", () => {
  const words = {
    "~/my shop": "~/'my shop'",
    "/a/b": "/a/b",
    "C:\\my shop": '"C:\\my shop"',
    "~\\p": '"$HOME\\p"',
    "C:\\$(calc)`”": '"C:\\`$(calc)```”"',
  };
  expect(Object.keys(words).map(shellPath)).toEqual(Object.values(words));
});
