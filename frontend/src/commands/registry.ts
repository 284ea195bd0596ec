// Each action is a command, so that the palette, the shortcuts and the app's menus offer the same.
import { useEffect, useRef } from "react";
import { onDesktop } from "../desktop";
import { createStore } from "../kit/store";
import { shortcutOf } from "./keys";

export interface Command {
  /** The app's menus know it by this. */
  id: string;
  title: string;
  group: string;
  /** As keys.ts spells them. The first is the one that is shown. */
  keys?: string[];
  /** A key that is held down runs it only once. */
  once?: boolean;
  run(): void;
}

export const commands = createStore<Command[]>([]);

/** Offers commands for as long as the component is mounted. Leave out those that cannot run. */
export function useCommands(list: (Command | false | undefined)[]): void {
  const offered = list.filter((command) => typeof command === "object");
  const latest = useRef(offered);
  useEffect(() => {
    latest.current = offered;
  });
  const shape = JSON.stringify(offered);
  useEffect(() => {
    const own = (JSON.parse(shape) as Omit<Command, "run">[]).map((command) => ({
      ...command,
      run: () => latest.current.find(({ id }) => id === command.id)?.run(),
    }));
    commands.set([...commands.get(), ...own]);
    return () => commands.set(commands.get().filter((command) => !own.includes(command)));
  }, [shape]);
}

/** Of two with one id, the later one runs. */
export function runCommand(id: string): void {
  commands
    .get()
    .findLast((command) => command.id === id)
    ?.run();
}

const dialogOpen = () => document.querySelector("[role=dialog]") !== null;

export function listenForCommands(): () => void {
  const onKey = (event: KeyboardEvent) => {
    const shortcut = shortcutOf(event);
    const command = commands.get().findLast(({ keys }) => keys?.includes(shortcut));
    if (command && !dialogOpen()) {
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat || !command.once) {
        command.run();
      }
    }
  };
  // Captured, so that it comes before a terminal.
  addEventListener("keydown", onKey, true);
  const stopMenus = onDesktop("command", (id) => dialogOpen() || runCommand(id));
  return () => {
    removeEventListener("keydown", onKey, true);
    stopMenus();
  };
}
