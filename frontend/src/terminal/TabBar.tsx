import { Columns2, Eye, Plus, Rows2, Search, SquareTerminal, X } from "lucide-react";
import { Tabs } from "radix-ui";
import { useEffect, useRef } from "react";
import { formatShortcut } from "../commands/keys";
import { type Command, runCommand, useCommands } from "../commands/registry";
import { Button, IconButton } from "../kit/Button";
import { formatCommand, visible } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import type { Desk } from "./desk";
import { type Part, panesOf, tabOf } from "./layout";
import { screenOf } from "./pool";
import type { Run } from "./screen";

interface TabBarProps {
  desk: Desk;
  /** Live runs that have no pane. */
  others: Run[];
  readOnly: boolean;
}

/** A tab goes by its first pane. */
export const tabValue = (tab: Part) => panesOf(tab)[0]?.run ?? "";

export function TabBar({ desk, others, readOnly }: TabBarProps) {
  const layout = useStore(desk.layout);
  const { current } = layout;
  const panes = panesOf(...layout.tabs);
  const pane = panes.find(({ run }) => run === current);

  const command = (id: string, title: string, key: string, run: () => void): Command => ({
    id: `terminal.${id}`,
    title,
    group: "Terminal",
    keys: [key],
    run,
  });
  const right = command("split-right", "Split right", "mod+d", () => desk.newShell({ run: current, how: "right" }));
  const down = command("split-down", "Split down", "mod+e", () => desk.newShell({ run: current, how: "down" }));
  const find = command("find", "Find in the terminal", "mod+f", () => screenOf(current)?.find());
  useCommands([
    !readOnly && right,
    !readOnly && down,
    find,
    panes.length > 1 && command("next", "Next terminal", "mod+o", () => desk.step(1)),
    panes.length > 1 && command("previous", "Previous terminal", "mod+i", () => desk.step(-1)),
    // A browser keeps mod+w for itself.
    pane && command("close", "Close the terminal", "mod+y", () => desk.close(pane)),
  ]);
  const button = ({ title, keys: [key = ""] = [], run }: Command) => ({
    label: title,
    title: `${title} (${formatShortcut(key)})`,
    onClick: run,
  });

  return (
    <div className="terminal-bar">
      <Tabs.List className="terminal-tabs" aria-label="Terminals">
        {layout.tabs.map((tab) => (
          <Tab key={tabValue(tab)} desk={desk} tab={tab} shown={tab === tabOf(layout)} />
        ))}
      </Tabs.List>
      {!readOnly && (
        <IconButton
          icon={Plus}
          {...button(command("new", "New terminal", "mod+enter", () => runCommand("terminal.new")))}
        />
      )}
      <span className="grow" />
      {others.length > 0 && (
        <Menu
          trigger={
            <Button variant="quiet" icon={Eye}>
              Watch <span className="badge">{others.length}</span>
            </Button>
          }
        >
          {others.map((run) => (
            // The menu hands the focus back as it closes, so the terminal takes it after that.
            <MenuItem key={run.id} onSelect={() => setTimeout(() => desk.watch(run.id))}>
              <code className="clip">
                <Literal text={formatCommand(run.command).slice(0, 200)} />
              </code>
            </MenuItem>
          ))}
        </Menu>
      )}
      <IconButton icon={Search} {...button(find)} />
      {!readOnly && <IconButton icon={Columns2} {...button(right)} />}
      {!readOnly && <IconButton icon={Rows2} {...button(down)} />}
    </div>
  );
}

function Tab({ desk, tab, shown }: { desk: Desk; tab: Part; shown: boolean }) {
  const trigger = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (shown) {
      trigger.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }, [shown]);
  const panes = panesOf(tab);
  const title = panes.map((pane) => pane.title).join(", ");
  const Icon = panes.length > 1 ? Columns2 : panes[0]?.origin === "own" ? SquareTerminal : Eye;
  return (
    <Tabs.Trigger
      ref={trigger}
      value={tabValue(tab)}
      title={visible(title)}
      aria-keyshortcuts="Delete"
      onClick={() => desk.focus()}
      onAuxClick={({ button }) => button === 1 && desk.close(tab)}
      onKeyDown={({ key }) => key === "Delete" && desk.close(tab)}
    >
      <Icon aria-hidden />
      <span className="clip">
        <Literal text={title} />
      </span>
      {/* A tab may hold no button. The keyboard has Delete. */}
      <span
        aria-hidden
        className="terminal-tab-close"
        title="Close"
        onMouseDown={(event) => event.preventDefault()}
        onClick={(event) => {
          event.stopPropagation();
          void desk.close(tab);
        }}
      >
        <X />
      </span>
    </Tabs.Trigger>
  );
}
