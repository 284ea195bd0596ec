import type { Schemas } from "@draftbox/sdk";
import { count } from "../kit/format";

type Check = Schemas["Check"];

export function verdictOf(checks: Check[]): { status: Check["status"]; text: string } {
  const having = (status: Check["status"]) => checks.filter((check) => check.status === status).length;
  if (having("fail") > 0) {
    return { status: "fail", text: "Sandboxes cannot run until this is fixed" };
  }
  return having("warn") > 0
    ? { status: "warn", text: `Sandboxes work, with ${count(having("warn"), "warning")}` }
    : { status: "ok", text: "Everything works" };
}

export function titleOf(name: string): string {
  const words = name.replace(/^cpu/, "CPU").replace(/^pids/, "process");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The commands in a hint. One word in backticks names a file or a key, and is not a line to run. */
export function commandsIn(hint: string): string[] {
  return [...new Set(hint.split(/`([^`]+)`/).filter((part, i) => i % 2 === 1 && part.includes(" ")))];
}
