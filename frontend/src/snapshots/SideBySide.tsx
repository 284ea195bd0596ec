import { useQuery } from "@tanstack/react-query";
import { Columns2, SearchX } from "lucide-react";
import { useMemo, useRef } from "react";
import type { Change } from "../changes/list";
import { Status } from "../changes/Marks";
import { changesQuery } from "../changes/source";
import { canSnapshot, type Sandbox, sandboxesQuery } from "../data/queries";
import { Failure } from "../files/Failure";
import { pathRoute } from "../files/paths";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { count, visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { navigate, sandboxRoute } from "../routes";
import { useComparison } from "./comparison";
import { CompareBar, Difference, type DifferenceHandle } from "./Difference";

const maxRows = 300;

/** The project's other sandboxes, newest first. */
export function useSiblings({ id, project }: Sandbox): Sandbox[] {
  const all = useQuery(sandboxesQuery).data ?? [];
  return all.filter((other) => project && other.project === project && other.id !== id).toReversed();
}

export function showBeside({ name }: Sandbox, other: string): void {
  navigate(sandboxRoute(name, "snapshots", { with: other }));
}

export function SideBySide({ sandbox, name }: { sandbox: Sandbox; name: string }) {
  const siblings = useSiblings(sandbox);
  const other = siblings.find((each) => each.name === name);
  if (other) {
    return <Pair left={sandbox} right={other} siblings={siblings} />;
  }
  const back = <Button onClick={() => navigate(sandboxRoute(sandbox.name, "snapshots"))}>Back to the snapshots</Button>;
  return (
    <Empty icon={SearchX} title="There is nothing to set beside it" actions={back}>
      This project has no other sandbox named <Literal text={name} />.
    </Empty>
  );
}

function Pair({ left, right, siblings }: { left: Sandbox; right: Sandbox; siblings: Sandbox[] }) {
  const comparable = canSnapshot(left) && canSnapshot(right);
  const comparison = useComparison(left.id, right.id, comparable);
  // They hold still with the diff beneath them.
  const still = { refetchInterval: false, refetchOnWindowFocus: false, gcTime: 0 } as const;
  const ours = useQuery({ ...changesQuery(left), ...still, queryKey: ["beside", left.id] });
  const theirs = useQuery({ ...changesQuery(right), ...still, queryKey: ["beside", right.id] });
  const refresh = () => [ours, theirs, ...(comparable ? [comparison] : [])].map((each) => each.refetch());
  const diff = useRef<DifferenceHandle>(null);

  const rows = useMemo(() => {
    const [a, b] = [ours.data, theirs.data].map((list) => new Map(list?.changes.map((each) => [each.path, each])));
    return [...new Set([...(a?.keys() ?? []), ...(b?.keys() ?? [])])]
      .sort()
      .map((path) => ({ path, sides: [a?.get(path), b?.get(path)], shared: Boolean(a?.has(path) && b?.has(path)) }))
      .sort((x, y) => Number(y.shared) - Number(x.shared));
  }, [ours.data, theirs.data]);
  const differing = comparison.data && new Set(comparison.data.changes.map(({ path }) => path));
  const cell = (owner: Sandbox, change: Change | undefined) =>
    change && (
      <button
        type="button"
        className="row"
        title={visible(change.path)}
        onClick={() =>
          differing?.has(change.path)
            ? diff.current?.show(change.path)
            : navigate(pathRoute(owner.name, "changes", change.path))
        }
      >
        <Status status={change.status} />
        <span className="clip">
          <Literal text={change.path} />
        </span>
      </button>
    );
  const heading = ({ name }: Sandbox, changes: unknown[]) => (
    <th>
      <div className="row">
        <a className="clip" href={`#${sandboxRoute(name, "changes")}`} title="Review its changes">
          {name}
        </a>
        <span className="soft">{count(changes.length, "change")}</span>
      </div>
    </th>
  );
  const error = ours.error ?? theirs.error;
  return (
    <>
      <CompareBar sandbox={left} refresh={refresh}>
        <span className="clip">{left.name} beside</span>
        <select
          className="input"
          aria-label="The other sandbox"
          value={right.name}
          onChange={(event) => showBeside(left, event.target.value)}
        >
          {siblings.map(({ id, name }) => (
            <option key={id}>{name}</option>
          ))}
        </select>
      </CompareBar>
      {error && <Failure error={error} retry={refresh} />}
      {!error && !(ours.data && theirs.data) && <Waiting>Listing their changes</Waiting>}
      {!error && ours.data && theirs.data && (
        <>
          <div className="snapshots-pair">
            <table aria-label="Their changes">
              <thead>
                <tr>
                  {heading(left, ours.data.changes)}
                  <th>
                    <span className="unseen">Shared</span>
                  </th>
                  {heading(right, theirs.data.changes)}
                </tr>
              </thead>
              <tbody>
                {rows.slice(0, maxRows).map(({ path, sides, shared }) => (
                  <tr key={path}>
                    <td>{cell(left, sides[0])}</td>
                    <td>
                      {shared &&
                        (differing?.has(path) === false ? (
                          <span className="badge" title="Both made the same change">
                            Same
                          </span>
                        ) : (
                          <span className="badge warn" title="Both changed it">
                            {differing ? "Differs" : "Both"}
                          </span>
                        ))}
                    </td>
                    <td>{cell(right, sides[1])}</td>
                  </tr>
                ))}
              </tbody>
            </table>
            {rows.length > maxRows && <p className="soft">And {(rows.length - maxRows).toLocaleString()} more.</p>}
          </div>
          {comparable ? (
            <Difference treeless comparison={comparison} ref={diff}>
              <span className="clip snapshots-legend">
                <span className="bad">− {left.name}</span> <span className="ok">+ {right.name}</span>
              </span>
            </Difference>
          ) : (
            <Empty icon={Columns2} title="No diff between these two">
              That needs a frozen base on both sides. Choose a file to see it among its own sandbox's changes.
            </Empty>
          )}
        </>
      )}
    </>
  );
}
