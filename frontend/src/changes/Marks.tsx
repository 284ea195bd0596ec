import { Flag, type LucideIcon, TriangleAlert, Users } from "lucide-react";
import type { Change } from "./list";

const statuses = { A: ["Added", "ok"], M: ["Modified", "warn"], D: ["Deleted", "bad"] } as const;

export function Status({ status }: Pick<Change, "status">) {
  const [label, tone] = statuses[status];
  return (
    <span className={`changes-status ${tone}`} role="img" aria-label={label} title={label}>
      {status}
    </span>
  );
}

function Sign({ icon: Icon, tone, label }: { icon: LucideIcon; tone: string; label: string }) {
  return (
    <span className={`changes-sign ${tone}`} role="img" aria-label={label} title={label}>
      <Icon aria-hidden />
    </span>
  );
}

/** What asks for a closer look, in the width of a list's row. */
export function Signs({ change: { conflict, flags, also_in: others } }: { change: Change }) {
  return (
    <>
      {conflict && <Sign icon={TriangleAlert} tone="warn" label="Conflict" />}
      {flags?.[0] && <Sign icon={Flag} tone="warn" label="Flagged" />}
      {others?.[0] && <Sign icon={Users} tone="soft" label={`Also changed in ${others.join(", ")}`} />}
    </>
  );
}

export function Counts({ added = 0, deleted = 0 }: { added?: number; deleted?: number }) {
  return (
    <span className="changes-counts">
      {added > 0 && <span className="ok">+{added.toLocaleString()}</span>}
      {deleted > 0 && <span className="bad">−{deleted.toLocaleString()}</span>}
    </span>
  );
}
