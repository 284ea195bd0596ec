import type { Schemas } from "@draftbox/sdk";
import { formatDuration } from "../kit/format";

export interface Call {
  name: string;
  outcome: string;
  failed: boolean;
  took: string;
  /** In JSON, and perhaps cut short. */
  args: string;
}

// The manager quotes a name that has a space.
const called = /^([\w-]+\.(?:"(?:[^"\\]|\\.)*"|[^\s"]+)) ([\w ()]+?) after ([\d.hms]+): (.*)$/s;

const outcomes: Record<string, string> = {
  succeeded: "Succeeded",
  "was cancelled": "Cancelled",
  "reported an error": "Reported an error",
  "failed (tool_timeout)": "Timed out",
  "failed (tool_server_failed)": "Server failed",
};

const secondsIn: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 0.001 };

/** The call that an event tells of, if it does. */
export function callOf({ type, detail = "" }: Pick<Schemas["Event"], "type" | "detail">): Call | undefined {
  const [, name, ending = "", time = "", args = ""] = (type === "tool.invoked" && called.exec(detail)) || [];
  if (!name) {
    return undefined;
  }
  const parts = [...time.matchAll(/([\d.]+)([a-z]+)/g)];
  const took = formatDuration(parts.reduce((sum, [, n, unit = ""]) => sum + Number(n) * (secondsIn[unit] ?? 0), 0));
  return { name, outcome: outcomes[ending] ?? "Failed", failed: /^(failed|reported)/.test(ending), took, args };
}

/** The arguments that a schema names: the required ones, then the others with a question mark. It may be anything. */
export function argumentsOf(schema: unknown): string {
  const { properties, required } = Object(schema) as { properties?: unknown; required?: unknown };
  const names = properties && typeof properties === "object" ? Object.keys(properties) : [];
  const needed = new Set(Array.isArray(required) ? required : []);
  const optional = names.filter((name) => !needed.has(name)).map((name) => `${name}?`);
  return [...names.filter((name) => needed.has(name)), ...optional].join(", ");
}

export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
