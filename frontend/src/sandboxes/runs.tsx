// Restore and sync stop a sandbox's runs, and say so first.
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { count, formatCommand } from "../kit/format";
import { Literal } from "../kit/Text";

const maxNamed = 6;

export function liveRuns(sandbox: Pick<Sandbox, "id">) {
  const params = { path: pathOf(sandbox), query: { state: "running" as const } };
  return body(api().GET("/v1/sandboxes/{name}/runs", { params }));
}

export function Stops({ runs }: { runs: Awaited<ReturnType<typeof liveRuns>> }) {
  if (runs.length === 0) {
    return <p className="soft">No run is going on. Any background processes are ended.</p>;
  }
  return (
    <div className="sandbox-stops">
      <strong>This stops {count(runs.length, "run")}:</strong>
      <ul>
        {runs.slice(0, maxNamed).map(({ id, command }) => (
          <li key={id} className="clip mono">
            <Literal text={formatCommand(command).slice(0, 200)} />
          </li>
        ))}
        {runs.length > maxNamed && <li>And {(runs.length - maxNamed).toLocaleString()} more.</li>}
      </ul>
    </div>
  );
}
