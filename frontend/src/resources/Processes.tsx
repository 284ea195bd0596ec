import { useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp } from "lucide-react";
import { memo, useState } from "react";
import { pathOf, queryClient, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { formatBytes, visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { Waiting } from "../kit/Waiting";
import { sandboxRoute } from "../routes";
import { columns, nextPoll, type Order, type Poll, type Row, sorted, stateOf, steady } from "./rows";

const maxRows = 100;
const keyOf = (sandbox: Sandbox) => ["processes", sandbox.id];
const isText = (column: Order["column"]) => column === "Command" || column === "State";

const signals = [
  { action: "End", signal: "TERM", consequence: "It is asked to end (TERM), and may clean up first or refuse." },
  { action: "Kill", signal: "KILL", consequence: "It ends at once (KILL), and loses what it has not saved." },
] as const;

async function send(sandbox: Sandbox, { pid, line }: Row, { action, signal, consequence }: (typeof signals)[number]) {
  const question = (
    <div className="stack">
      <code>
        <Literal text={line} />
      </code>
      {consequence}
    </div>
  );
  if (await confirm({ title: `${action} process ${pid}?`, body: question, action, danger: true })) {
    const params = { path: { ...pathOf(sandbox), pid } };
    await api().POST("/v1/sandboxes/{name}/processes/{pid}/signal", { params, body: { signal } });
    await queryClient.invalidateQueries({ queryKey: keyOf(sandbox) });
  }
}

/** With quiet, a failure has been told elsewhere. */
export const Processes = memo(function Processes({ sandbox, quiet }: { sandbox: Sandbox; quiet: boolean }) {
  const { data, error, refetch } = useQuery({
    queryKey: keyOf(sandbox),
    queryFn: async ({ queryKey }) => {
      const list = await body(api().GET("/v1/sandboxes/{name}/processes", { params: { path: pathOf(sandbox) } }));
      return nextPoll(queryClient.getQueryData<Poll>(queryKey), list, performance.now());
    },
    refetchInterval: ({ state }) => state.data !== undefined && 1500,
    structuralSharing: false,
    gcTime: 0,
  });
  const [order, setOrder] = useState<Order>({ column: "CPU", descending: true });
  const [search, setSearch] = useState("");
  const [held, setHeld] = useState<Row[]>([]);

  const all = data?.rows ?? [];
  const words = search.trim().toLowerCase();
  const found = all.filter((row) => `${row.pid} ${row.line}`.toLowerCase().includes(words));
  const rows = steady(held, sorted(found, order)).slice(0, maxRows);
  const sortBy = (column: Order["column"]) => {
    setHeld([]);
    setOrder({ column, descending: column === order.column ? !order.descending : !isText(column) && column !== "PID" });
  };
  const Arrow = order.descending ? ArrowDown : ArrowUp;
  return (
    <section className="section" aria-label="Process list">
      <div className="row resources-heading">
        <h2>Process list</h2>
        <span className="grow soft">{all.length > 0 && all.length.toLocaleString()}</span>
        {(all.length > 0 || search) && (
          <input
            className="input"
            type="search"
            aria-label="Find a process"
            placeholder="Find a process"
            spellCheck={false}
            value={search}
            onChange={(event) => {
              setHeld([]);
              setSearch(event.target.value);
            }}
          />
        )}
      </div>
      {error && !quiet && <Problem error={error} retry={refetch} />}
      {!data && !error && <Waiting>Listing processes</Waiting>}
      {data && rows.length === 0 && (
        <p className="soft">
          {words ? (
            "No process matches."
          ) : (
            <>
              Nothing runs here now.{" "}
              <a href={`#${sandboxRoute(sandbox.name, "terminals", { new: "1" })}`}>Open a terminal</a> to start
              something.
            </>
          )}
        </p>
      )}
      <table className="table resources-table" aria-label="Processes" hidden={rows.length === 0}>
        <thead>
          <tr>
            {(Object.keys(columns) as Order["column"][]).map((column) => (
              <th
                key={column}
                className={`resources-${column.toLowerCase()} ${isText(column) ? "" : "number"}`}
                aria-sort={column === order.column ? (order.descending ? "descending" : "ascending") : undefined}
              >
                <button type="button" onClick={() => sortBy(column)}>
                  {column}
                  {column === order.column && <Arrow aria-hidden />}
                </button>
              </th>
            ))}
            <th className="resources-actions">
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody onPointerMove={() => held.length < rows.length && setHeld(rows)} onPointerLeave={() => setHeld([])}>
          {rows.map((row) => (
            <tr key={row.pid} className={row.ended ? "soft" : undefined}>
              <td className="number soft">{row.pid}</td>
              <td className="clip mono" title={visible(row.line)}>
                <Literal text={row.line.slice(0, 200)} />
              </td>
              <td className="number">{row.percent === undefined ? "–" : `${Math.round(row.percent)}%`}</td>
              <td className="number">{formatBytes(row.memory_bytes)}</td>
              <td className="number">{row.threads}</td>
              <td className="soft">{stateOf(row)}</td>
              <td className="number resources-actions">
                {signals.map((each) => (
                  <Button
                    key={each.action}
                    variant="quiet"
                    disabled={row.ended}
                    aria-label={`${each.action} process ${row.pid}`}
                    onClick={() => send(sandbox, row, each).catch(announceFailure)}
                  >
                    {each.action}
                  </Button>
                ))}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {found.length > maxRows && (
        <p className="soft">
          These are the first {maxRows} of {found.length.toLocaleString()}. Sort or search to reach the rest.
        </p>
      )}
    </section>
  );
});
