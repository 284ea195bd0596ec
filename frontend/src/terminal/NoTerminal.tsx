import { Eye, SquareTerminal } from "lucide-react";
import type { Sandbox } from "../data/queries";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { formatCommand, formatDuration, visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { useNow } from "../kit/Waiting";
import type { Desk } from "./desk";
import type { Run } from "./screen";

interface NoTerminalProps {
  sandbox: Sandbox;
  desk: Desk;
  /** Live runs that could be watched. */
  runs: Run[];
  readOnly: boolean;
}

export function NoTerminal({ sandbox, desk, runs, readOnly }: NoTerminalProps) {
  const now = useNow(runs.length > 0 ? 1000 : null);
  const stopped = sandbox.state === "stopped";
  const open = (
    <Button variant="primary" onClick={() => desk.newShell()}>
      New terminal
    </Button>
  );
  return (
    <div className="scroll terminal-none">
      <div>
        <Empty
          icon={SquareTerminal}
          title={stopped ? "This sandbox is stopped" : "No terminal is open"}
          actions={!readOnly && open}
        >
          {readOnly
            ? "Your role can watch runs. They show here as they start."
            : stopped
              ? "Its draft is kept. A new terminal starts it again."
              : "Open a shell in the draft. Commands that you or an agent start elsewhere can be watched here too."}
        </Empty>
        {runs.length > 0 && (
          <ul className="card terminal-runs" aria-label="Running now">
            {runs.map(({ id, command, started_at }) => {
              const line = formatCommand(command).slice(0, 200);
              return (
                <li key={id} className="row">
                  <span className="dot ok" />
                  <code className="clip grow">
                    <Literal text={line} />
                  </code>
                  <span className="soft">
                    {formatDuration(Math.max(Math.round((now - Date.parse(started_at)) / 1000), 1))}
                  </span>
                  <Button icon={Eye} aria-label={`Watch ${visible(line)}`} onClick={() => desk.watch(id)}>
                    Watch
                  </Button>
                </li>
              );
            })}
          </ul>
        )}
      </div>
    </div>
  );
}
