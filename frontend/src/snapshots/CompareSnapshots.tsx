import { useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import type { Sandbox } from "../data/queries";
import { visible } from "../kit/format";
import { navigate, sandboxRoute } from "../routes";
import { snapshotsQuery } from "./actions";
import { useComparison } from "./comparison";
import { CompareBar, Difference } from "./Difference";

/** From a snapshot to another, or with an empty `to` to the present draft. */
export function CompareSnapshots({ sandbox, from, to }: { sandbox: Sandbox; from: string; to: string }) {
  const { id, name } = sandbox;
  const comparison = useComparison(`${id}@${from}`, to ? `${id}@${to}` : id);
  const listed = useQuery(snapshotsQuery(sandbox)).data?.map((snapshot) => snapshot.name) ?? [];
  const choice = (side: "from" | "to", label: string, value: string) => (
    <select
      className="input"
      aria-label={label}
      value={value}
      onChange={(event) =>
        navigate(sandboxRoute(name, "snapshots", { from, to, [side]: event.target.value }), { replace: true })
      }
    >
      {side === "to" && <option value="">The draft now</option>}
      {[...new Set([...listed, value])].filter(Boolean).map((each) => (
        <option key={each} value={each}>
          {visible(each)}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <CompareBar sandbox={sandbox} refresh={comparison.refetch}>
        {choice("from", "From", from)}
        <ArrowRight aria-hidden className="soft" />
        {choice("to", "To", to)}
      </CompareBar>
      <Difference comparison={comparison} />
    </>
  );
}
