import { useState } from "react";
import { openNewAgent } from "../agent/NewAgent";
import { Palette } from "../commands/Palette";
import { useCommands } from "../commands/registry";
import { Shortcuts } from "../commands/Shortcuts";
import { openNewSandbox } from "../create/NewSandbox";
import { useOwns } from "../data/queries";
import { signOut } from "../data/session";
import { desktop } from "../desktop";
import { themeChoice } from "../kit/theme";
import { announceFailure } from "../kit/toast";
import { openAddMachine } from "../machines/AddMachine";
import { navigate } from "../routes";
import { places, themeNames, themes } from "./places";

/** The commands that every screen has. */
export function GlobalCommands() {
  const [Open, setOpen] = useState<typeof Palette | null>(null);
  const group = "Draftbox";
  const owns = useOwns();
  useCommands([
    { id: "sandbox.new", title: "New sandbox", group: "Sandbox", keys: ["n"], run: () => openNewSandbox() },
    { id: "agent.new", title: "New agent", group: "Sandbox", keys: ["N"], run: () => openNewAgent() },
    owns && {
      id: "machine.add.ssh",
      title: "Add a machine: SSH host",
      group: "Machines",
      run: () => openAddMachine("ssh"),
    },
    owns && {
      id: "machine.add.kube",
      title: "Add a machine: Kubernetes cluster",
      group: "Machines",
      run: () => openAddMachine("kube"),
    },
    ...places.map(({ id, title, key }) => ({
      id: `go.${id}`,
      title: `Go to ${title}`,
      group: "Go to",
      keys: [key],
      run: () => navigate(`/${id}`),
    })),
    { id: "palette.open", title: "Command palette", group, keys: ["mod+k"], run: () => setOpen(() => Palette) },
    { id: "help.shortcuts", title: "Keyboard shortcuts", group, keys: ["?"], run: () => setOpen(() => Shortcuts) },
    ...themeNames.map((name) => ({
      id: `theme.${name}`,
      title: themes[name].title,
      group,
      run: () => themeChoice.set(name),
    })),
    !desktop && { id: "session.end", title: "Sign out", group, run: () => signOut().catch(announceFailure) },
  ]);
  return Open && <Open onClose={() => setOpen(null)} />;
}
