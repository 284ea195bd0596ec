import "./commands.css";
import { useQuery } from "@tanstack/react-query";
import { Command as Menu } from "cmdk";
import { Dialog } from "radix-ui";
import { useState } from "react";
import { sandboxesQuery } from "../data/queries";
import { useReturnFocus } from "../kit/Dialog";
import { visible } from "../kit/format";
import { baseName } from "../kit/hostPaths";
import { useStore } from "../kit/store";
import { navigate, sandboxRoute } from "../routes";
import { formatShortcut } from "./keys";
import { type Command, commands } from "./registry";

const maxPerGroup = 30;
const firstGroups = ["Sandbox", "Terminal", "Changes", "Sandboxes", "Snapshots"];

/** Commands by their group, nearest to the user's work first, and each id once. */
export function grouped<T extends Command>(list: T[]): [string, T[]][] {
  const groups = new Map(firstGroups.map((name) => [name, [] as T[]]));
  for (const command of new Map(list.map((each) => [each.id, each])).values()) {
    groups.set(command.group, [...(groups.get(command.group) ?? []), command]);
  }
  return [...groups].filter(([, members]) => members.length > 0);
}

export function Palette({ onClose }: { onClose(): void }) {
  const [search, setSearch] = useState("");
  const sandboxes = useQuery(sandboxesQuery).data ?? [];
  const entries: (Command & { note?: string })[] = [
    ...useStore(commands).filter(({ id }) => id !== "palette.open"),
    ...sandboxes.toReversed().map(({ id, name, project }) => ({
      id,
      title: name,
      note: visible(baseName(project)),
      group: "Sandboxes",
      run: () => navigate(sandboxRoute(name)),
    })),
  ];
  const words = search.toLowerCase().split(/\s+/);
  const found = entries.filter(({ title, note = "" }) =>
    words.every((word) => `${title} ${note}`.toLowerCase().includes(word)),
  );
  const choose = (command: Command) => {
    onClose();
    // Once the palette has let go of the focus.
    setTimeout(command.run);
  };
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay" />
        <Dialog.Content className="dialog palette" aria-describedby={undefined} onCloseAutoFocus={useReturnFocus()}>
          <Dialog.Title className="unseen">Command palette</Dialog.Title>
          <Menu label="Search commands and sandboxes" shouldFilter={false} vimBindings={false} loop>
            <Menu.Input placeholder="Search commands and sandboxes" value={search} onValueChange={setSearch} />
            {found.length === 0 && <p className="palette-none soft">Nothing matches.</p>}
            <Menu.List hidden={found.length === 0}>
              {grouped(found).map(([group, members]) => (
                <Menu.Group key={group} heading={group}>
                  {members.slice(0, maxPerGroup).map((command) => (
                    <Menu.Item
                      key={command.id}
                      className="menu-item"
                      value={command.id}
                      onSelect={() => choose(command)}
                    >
                      <span className="grow clip">{command.title}</span>
                      {command.note && <span className="soft clip">{command.note}</span>}
                      {command.keys?.[0] && <kbd aria-hidden>{formatShortcut(command.keys[0])}</kbd>}
                    </Menu.Item>
                  ))}
                </Menu.Group>
              ))}
            </Menu.List>
          </Menu>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
