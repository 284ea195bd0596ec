import { Copy, Ellipsis, Play, Square, Trash2 } from "lucide-react";
import { useCommands } from "../commands/registry";
import { useShortPath } from "../create/projects";
import type { Sandbox } from "../data/queries";
import { Button, IconButton } from "../kit/Button";
import { copyText } from "../kit/Copy";
import { visible } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { Literal } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { removeSandbox, startSandbox, stopSandbox } from "./actions";
import { StateDot, stateNames } from "./State";

export function Header({ sandbox }: { sandbox: Sandbox }) {
  const { name, state, project, profile } = sandbox;
  const [start, stop, remove] = [() => startSandbox(sandbox), () => stopSandbox(sandbox), () => removeSandbox(sandbox)];
  const copyShell = () =>
    copyText(`draftbox shell ${name}`).then(() => announce(`Copied \`draftbox shell ${name}\``), announceFailure);
  const short = useShortPath();
  const group = "Sandbox";
  useCommands([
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
            <StateDot state={state} />
            {stateNames[state]}
          </span>
        </div>
        <p className="row soft sandbox-facts">
          <span className="clip" title={visible(project)}>
            {project ? <Literal text={short(project)} /> : "No project"}
          </span>
          {state !== "unknown" && (
            <span>
              · <Literal text={profile} /> profile · {sandbox.net === "none" ? "no network" : `network: ${sandbox.net}`}
            </span>
          )}
        </p>
      </div>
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
        <MenuItem icon={Copy} onSelect={copyShell}>
          Copy the shell command
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={remove}>
          Remove…
        </MenuItem>
      </Menu>
    </header>
  );
}
