// The limits that change live, between a form's text and the manager's numbers.
import type { Schemas } from "@draftbox/sdk";
import { formatBytes } from "../kit/format";
import { formatCores } from "../resources/series";

export const liveLimits = [
  { name: "cpu", label: "CPU", field: "cpu", format: formatCores, text: String, exact: String },
  { name: "memory", label: "Memory", field: "memory_bytes", format: formatBytes, text: formatBytes, exact: exactSize },
  {
    name: "pids",
    label: "Processes",
    field: "pids",
    format: (n: number) => n.toLocaleString(),
    text: String,
    exact: String,
  },
] as const;

export type Edits = Partial<Record<(typeof liveLimits)[number]["name"], string>>;

/** A size as the manager reads it, with nothing rounded, so that an undo is exact. */
export function exactSize(bytes: number): string {
  let [value, unit] = [bytes, 0];
  for (; value > 0 && value % 1024 === 0 && unit < 4; unit++) {
    value /= 1024;
  }
  return `${value}${"bkmgt"[unit]}`;
}

/** The edits that differ from the limits in force. An empty field changes nothing. */
export function changesOf(edits: Edits, limits: Schemas["Limits"]): Edits {
  const changes: Edits = {};
  for (const { name, field, text, exact } of liveLimits) {
    const typed = edits[name]?.trim();
    if (typed && typed !== text(limits[field]) && typed !== exact(limits[field])) {
      changes[name] = typed;
    }
  }
  return changes;
}

/** The manager would take a 0 for "leave it", so that is refused here. */
export const isCount = (text: string) => /^[1-9]\d{0,8}$/.test(text);
