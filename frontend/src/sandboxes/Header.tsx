import { Camera, Copy, Ellipsis, GitFork, Layers, Play, RefreshCw, Square, SquarePen, Trash2 } from "lucide-react";
import { useState } from "react";
import { agentOf } from "../activity/makers";
import { useCommands } from "../commands/registry";
import { useShortPath } from "../create/projects";
import { canSnapshot, type Sandbox } from "../data/queries";
import { CommitDialog } from "../images/Commit";
import { Button, IconButton } from "../kit/Button";
import { copyText } from "../kit/Copy";
import { visible } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { Literal } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { useAway, useUsableMachines } from "../machines/data";
import { networkInBrief } from "../profiles/words";
import { showBeside, useSiblings } from "../snapshots/SideBySide";
import { TakeDialog } from "../snapshots/Take";
import { removeSandbox, startSandbox, stopSandbox } from "./actions";
import { ForkDialog } from "./Fork";
import { MirrorDialog } from "./Mirror";
import { StateDot, stateNames } from "./State";
import { SyncDialog } from "./Sync";

export function Header({ sandbox }: { sandbox: Sandbox }) {
  const { name, state, project, profile, machine } = sandbox;
  const agent = agentOf(sandbox.created_as);
  const away = useAway(sandbox);
  const several = useUsableMachines().length > 1;
  const [start, stop, remove] = [() => startSandbox(sandbox), () => stopSandbox(sandbox), () => removeSandbox(sandbox)];
  const copyShell = () =>
    copyText(`draftbox shell ${name}`).then(() => announce(`Copied \`draftbox shell ${name}\``), announceFailure);
  const short = useShortPath();
  const group = "Sandbox";
  const [Open, setOpen] = useState<typeof SyncDialog>();
  const opener = (dialog: typeof SyncDialog) => () => setOpen(() => dialog);
  const [sync, edit, take, fork] = [opener(SyncDialog), opener(MirrorDialog), opener(TakeDialog), opener(ForkDialog)];
  const forks = canSnapshot(sandbox) && (state === "running" || state === "stopped");
  const syncs = forks && Boolean(project);
  const commits = sandbox.image !== "host" && (state === "running" || state === "stopped");
  const commit = opener(CommitDialog);
  const siblings = useSiblings(sandbox);
  useCommands([
    syncs && { id: "sandbox.sync", title: `Sync ${name} with the project`, group, keys: ["Y"], run: sync },
    syncs && { id: "sandbox.open", title: `Open ${name} in your editor`, group, keys: ["O"], run: edit },
    forks && { id: "sandbox.fork", title: `Fork ${name}`, group, keys: ["F"], run: fork },
    forks && { id: "snapshot.take", title: "Take a snapshot", group: "Snapshots", keys: ["C"], run: take },
    commits && { id: "image.commit", title: `Commit ${name} to an image`, group, run: commit },
    ...siblings.map((other) => ({
      id: `sandbox.beside.${other.id}`,
      title: `Side by side with ${other.name}`,
      group: "Snapshots",
      run: () => showBeside(sandbox, other.name),
    })),
    state === "stopped" && { id: "sandbox.start", title: `Start ${name}`, group, keys: ["mod+."], run: start },
    state === "running" && { id: "sandbox.stop", title: `Stop ${name}`, group, keys: ["mod+."], run: stop },
    { id: "sandbox.remove", title: `Remove ${name}`, group, run: remove },
  ]);
  return (
    <header className="sandbox-header">
      <div className="grow">
        <div className="row">
          <h1 className="clip">{name}</h1>
          <span className="row soft sandbox-state">
            <StateDot state={state} away={away} />
            {away ? "Unreachable" : stateNames[state]}
          </span>
        </div>
        <p className="row soft sandbox-facts">
          <span className="clip" title={visible(project)}>
            {project ? <Literal text={short(project)} /> : "No project"}
          </span>
          {state !== "unknown" && (
            <span>
              · <Literal text={profile} /> profile · {networkInBrief(sandbox.net)}
            </span>
          )}
          {agent && (
            <span className="clip">
              · made by <Literal text={agent} />
            </span>
          )}
          {(machine !== "local" || several) && (
            <span>
              · on <a href="#/machines">{machine}</a>
            </span>
          )}
        </p>
      </div>
      {syncs && (
        <>
          <Button icon={SquarePen} aria-label="Open in editor" title="Open the draft in your editor" onClick={edit}>
            Open
          </Button>
          <Button icon={RefreshCw} title="Bring your project's edits into the draft" onClick={sync}>
            Sync
          </Button>
        </>
      )}
      {state === "stopped" && (
        <Button icon={Play} onClick={start}>
          Start
        </Button>
      )}
      {state === "running" && (
        <Button icon={Square} onClick={stop}>
          Stop
        </Button>
      )}
      <Menu trigger={<IconButton icon={Ellipsis} label="More actions" />}>
        {forks && (
          <>
            <MenuItem icon={GitFork} onSelect={fork}>
              Fork…
            </MenuItem>
            <MenuItem icon={Camera} onSelect={take}>
              Take a snapshot…
            </MenuItem>
          </>
        )}
        {commits && (
          <MenuItem icon={Layers} onSelect={commit}>
            Commit to an image…
          </MenuItem>
        )}
        <MenuItem icon={Copy} onSelect={copyShell}>
          Copy the shell command
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={remove}>
          Remove…
        </MenuItem>
      </Menu>
      {Open && <Open sandbox={sandbox} onClose={() => setOpen(undefined)} />}
    </header>
  );
}
