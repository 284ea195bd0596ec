// How approvals and grants read.
import { Blocks, FileCheck, Globe, ShieldPlus, SquareTerminal } from "lucide-react";
import { baseName } from "../kit/hostPaths";
import type { Approval, Scope } from "./data";

export const kinds = {
  connection: { icon: Globe, wants: "wants to connect to", wanted: "tried to connect to" },
  command: { icon: SquareTerminal, wants: "wants to run", wanted: "tried to run" },
  tool: { icon: Blocks, wants: "wants to call a tool", wanted: "tried to call a tool" },
  apply: { icon: FileCheck, wants: "wants to write to your project", wanted: "asked to write to your project" },
  profile: { icon: ShieldPlus, wants: "wants a wider profile", wanted: "asked for a wider profile" },
};

export const scopes: Scope[] = ["once", "sandbox", "project", "always"];

export const scopeLabels: Record<Scope, string> = {
  once: "Allow once",
  sandbox: "Allow for this sandbox",
  project: "Allow for this project",
  always: "Always allow",
};

/** Where a grant holds. */
export function reachOf(scope: Scope, { sandbox = "", project = "" }: Pick<Approval, "sandbox" | "project">): string {
  return {
    once: "once",
    sandbox: `in ${sandbox}`,
    project: `in every sandbox of ${baseName(project)}`,
    always: "in every sandbox",
  }[scope];
}

export function formatTimeLeft(milliseconds: number): string {
  const seconds = Math.max(Math.ceil(milliseconds / 1000), 0);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
