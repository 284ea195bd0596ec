import type { Schemas } from "@draftbox/sdk";
import { makerOf } from "../activity/makers";
import { formatCommand, formatTime } from "../kit/format";
import { Exact, Literal } from "../kit/Text";
import { machineEvents } from "../machines/words";

type Entry = Schemas["AuditEntry"];

const whoOf = ({ by, role, name }: Entry) => makerOf(by, role && by !== "owner" ? { role, name } : undefined) || by;

function detailsOf({ type, command, exit_code, reason, detail, paths, count, project, sandbox }: Entry): string {
  return [
    command && formatCommand(command),
    exit_code !== undefined && `exit ${exit_code} (${reason})`,
    type in machineEvents ? `${machineEvents[type]} ${detail}` : detail,
    count && `${count} in all`,
    paths?.[0] && formatCommand(paths),
    !sandbox && project,
  ]
    .filter(Boolean)
    .join("  ");
}

export function Entries({ entries }: { entries: Entry[] }) {
  return (
    <table className="table roomy audit-table" aria-label="Entries">
      <thead>
        <tr>
          <th className="number">No.</th>
          <th>Time</th>
          <th>Type</th>
          <th>By</th>
          <th>Sandbox</th>
          <th>Details</th>
        </tr>
      </thead>
      <tbody>
        {entries.map((entry) => (
          <tr key={entry.seq}>
            <td className="number soft">{entry.seq}</td>
            <td className="soft">{formatTime(entry.time)}</td>
            <td>
              <Literal text={entry.type} />
            </td>
            <td title={entry.by}>
              <Literal text={whoOf(entry)} />
            </td>
            <td>
              <Literal text={entry.sandbox ?? ""} />
            </td>
            <td className="mono">
              <Exact text={detailsOf(entry)} most={500} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
