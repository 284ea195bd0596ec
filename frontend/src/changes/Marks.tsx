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

export function Counts({ added = 0, deleted = 0 }: { added?: number; deleted?: number }) {
  return (
    <span className="changes-counts">
      {added > 0 && <span className="ok">+{added.toLocaleString()}</span>}
      {deleted > 0 && <span className="bad">−{deleted.toLocaleString()}</span>}
    </span>
  );
}
