import { expect, test } from "vitest";
import { formatCommand } from "../kit/format";
import { cleanValue, splitCommand } from "./words";

test("a command is split at spaces outside quotes, and reads back as it is shown", () => {
  expect(splitCommand(` op  read "op://My Vault/key" `)).toEqual(["op", "read", "op://My Vault/key"]);
  expect(splitCommand("C:\\tools\\op.exe read")).toEqual(["C:\\tools\\op.exe", "read"]);
  expect(splitCommand("pass show 'open")).toBeUndefined();
  const argv = ["sh", "-c", `echo "it's" \\ $1`, ""];
  expect(splitCommand(formatCommand(argv))).toEqual(argv);
});

test("only a value of one line is trimmed", () => {
  expect(cleanValue(" key\n")).toBe("key");
  expect(cleanValue("BEGIN\nkey\nEND\n")).toBe("BEGIN\nkey\nEND\n");
});
