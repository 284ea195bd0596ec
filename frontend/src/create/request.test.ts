import { DraftboxError } from "@draftbox/sdk";
import { expect, test } from "vitest";
import { asTyped, blankForm, cleanPath, fieldOf, requestOf } from "./request";

test("a pasted path loses its quotes and spaces, and a chosen one loses nothing", () => {
  expect([' "/a b" ', "'~/a'\r\n", "“/a”", "/it's"].map(cleanPath)).toEqual(["/a b", "~/a", "/a", "/it's"]);
  expect(cleanPath(asTyped("/ends in a space "))).toBe("/ends in a space ");
});

test("a number of processes is never dropped for being unreadable", () => {
  for (const pids of ["0", "-1", "1.5", "1e3", "many", "9".repeat(30)]) {
    expect(() => requestOf({ ...blankForm, pids }, undefined), pids).toThrow("number of processes");
  }
  expect(requestOf({ ...blankForm, pids: " 64 ", name: " " }, undefined)).toEqual({ pids: 64 });
});

test("hosts are parted by commas or spaces, and go with the network", () => {
  const form = { ...blankForm, net: "listed", allow: " a.test:443,packages  b.test, " };
  expect(requestOf(form, undefined)).toEqual({ net: "listed", allow: ["a.test:443", "packages", "b.test"] });
  expect(requestOf({ ...form, net: "none" }, undefined)).toEqual({ net: "none" });
});

test("a field is not blamed for what a file says", () => {
  const refusal = (detail: string) => new DraftboxError({ status: 422, code: "invalid_profile", detail, hint: "" });
  const form = { ...blankForm, profile: "mine", cpu: "2" };
  expect(fieldOf(refusal("/p/mine.yaml:1: cpu: bad"), form)).toBe("profile");
  expect(fieldOf(refusal("/p/draftbox.yaml:1: cpu: bad"), form)).toBeUndefined();
  expect(fieldOf(refusal("this machine cannot enforce the memory limit: no cgroup"), form)).toBeUndefined();
});
