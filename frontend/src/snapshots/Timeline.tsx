import { useQuery } from "@tanstack/react-query";
import { Camera, Columns2, Ellipsis, History, PackagePlus, Trash2 } from "lucide-react";
import { useState } from "react";
import { runCommand, useCommands } from "../commands/registry";
import { openFromTemplate } from "../create/NewSandbox";
import { type Sandbox, useGlance } from "../data/queries";
import { Failure } from "../files/Failure";
import { Button, IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { count, formatBytes, formatCommand, formatTime } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { navigate, sandboxRoute } from "../routes";
import { ForkDialog } from "../sandboxes/Fork";
import { runQuery } from "../terminal/desk";
import { remove, restore, type Snapshot, snapshotsQuery } from "./actions";
import { showBeside, useSiblings } from "./SideBySide";

const reasons: Record<Snapshot["reason"], string> = {
  named: "Kept until you delete it",
  run: "After a run",
  restore: "Before a restore",
  sync: "Before a sync",
  discard: "Before a discard",
  fork: "For a fork",
};

export function Timeline({ sandbox }: { sandbox: Sandbox }) {
  const { data: snapshots, error, refetch } = useQuery(snapshotsQuery(sandbox));
  const [forking, setForking] = useState<string>();
  const siblings = useSiblings(sandbox);
  const changes = useGlance(sandbox)?.summary?.changes;
  const take = () => runCommand("snapshot.take");
  const newest = snapshots?.[0]?.name;
  useCommands([
    newest !== undefined && {
      id: "snapshot.compare",
      title: "Compare the newest snapshot with the draft",
      group: "Snapshots",
      keys: ["d"],
      run: () => compare(sandbox, newest),
    },
  ]);
  return (
    <>
      <div className="toolbar">
        <span className="grow clip" role="status">
          {snapshots && count(snapshots.length, "snapshot")}
        </span>
        {siblings.length > 0 && (
          <Menu trigger={<Button icon={Columns2}>Side by side</Button>}>
            {siblings.map(({ id, name }) => (
              <MenuItem key={id} onSelect={() => showBeside(sandbox, name)}>
                With {name}
              </MenuItem>
            ))}
          </Menu>
        )}
        <Button variant="primary" icon={Camera} onClick={take}>
          Take a snapshot
        </Button>
      </div>
      {error && <Failure error={error} retry={refetch} />}
      {!snapshots && !error && <Waiting>Listing snapshots</Waiting>}
      {snapshots?.length === 0 && (
        <Empty icon={History} title="No snapshots yet">
          Take one before a risky step, then go back to it or fork from it. One is also taken after each agent's run
          that changes something, and before each restore, sync and discard.
        </Empty>
      )}
      {snapshots && snapshots.length > 0 && (
        <div className="scroll">
          <ol className="snapshots-line" aria-label="Snapshots">
            <li>
              <span className="snapshots-time soft">Now</span>
              <span className="snapshots-mark" data-kind="now" />
              <span className="grow soft">
                The draft{changes !== undefined && `, with ${count(changes, "change")}`}
              </span>
            </li>
            {snapshots.map((snapshot) => (
              <Row key={snapshot.id} sandbox={sandbox} snapshot={snapshot} onFork={setForking} />
            ))}
            {sandbox.fork_of && (
              <li>
                <span className="snapshots-time soft">{formatTime(sandbox.created_at)}</span>
                <span className="snapshots-mark" />
                <span className="grow clip soft">Started from {sandbox.fork_of}</span>
              </li>
            )}
          </ol>
        </div>
      )}
      {forking && <ForkDialog sandbox={sandbox} snapshot={forking} onClose={() => setForking(undefined)} />}
    </>
  );
}

const compare = ({ name }: Sandbox, from: string) => navigate(sandboxRoute(name, "snapshots", { from }));

function Row({ sandbox, snapshot, onFork }: { sandbox: Sandbox; snapshot: Snapshot; onFork(name: string): void }) {
  const { name, reason, created_at: time, bytes } = snapshot;
  const run = useQuery({ ...runQuery(snapshot.run ?? ""), enabled: reason === "run" && Boolean(snapshot.run) }).data;
  return (
    <li aria-label={name}>
      <time className="snapshots-time soft" dateTime={time}>
        {formatTime(time)}
      </time>
      <span className="snapshots-mark" data-kind={reason} />
      <div className="grow">
        <div className="clip snapshots-name">{name}</div>
        <div className="clip soft snapshots-why">
          {run ? <Literal text={`After ${formatCommand(run.command).slice(0, 200)}`} /> : reasons[reason]}
        </div>
      </div>
      <span className="soft snapshots-size" title="What it added to the disk">
        {formatBytes(bytes)}
      </span>
      <Button variant="quiet" aria-label={`Compare ${name}`} onClick={() => compare(sandbox, name)}>
        Compare
      </Button>
      <Button variant="quiet" aria-label={`Fork ${name}`} onClick={() => onFork(name)}>
        Fork…
      </Button>
      <Button aria-label={`Restore ${name}`} onClick={() => restore(sandbox, name)}>
        Restore…
      </Button>
      <Menu trigger={<IconButton icon={Ellipsis} label={`More for ${name}`} />}>
        <MenuItem icon={PackagePlus} onSelect={() => openFromTemplate(`${sandbox.name}@${name}`)}>
          New sandbox from it…
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={() => remove(sandbox, name)}>
          Delete…
        </MenuItem>
      </Menu>
    </li>
  );
}
