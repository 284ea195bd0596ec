// Finding one's way through a diff: the filter, the current file, and the keys that move.
import { useCallback, useMemo, useRef, useState } from "react";
import { type Command, useCommands } from "../commands/registry";
import { visible } from "../kit/format";
import { createChoice, useStore } from "../kit/store";
import type { DiffListHandle } from "./DiffList";
import type { BodyProps } from "./FileBody";
import type { FileHeaderProps } from "./FileHeader";
import { type Change, useCounted } from "./list";
import type { Source } from "./source";
import { keyOf, toggled } from "./tree";

export const viewChoice = createChoice("changes.view", ["unified", "split"]);
const treeChoice = createChoice("changes.tree", ["shown", "hidden"]);

export type FileProps = Omit<BodyProps, "controls"> & Pick<FileHeaderProps, "collapsed" | "onToggle">;
export type Browse = ReturnType<typeof useBrowse>;

export function command(id: string, title: string, key: string, run: () => void, once = true): Command {
  return { id: `changes.${id}`, title, group: "Changes", keys: key ? [key] : [], once, run };
}

interface Options {
  /** Told of each file that the user goes to. */
  onPick?(change: Change): void;
  /** The screen has a list of its own. */
  treeless?: boolean;
}

export function useBrowse(source: Source, listed: Change[], { onPick, treeless }: Options = {}) {
  const all = useCounted(source, listed);
  const [view, tree] = [useStore(viewChoice), useStore(treeChoice) === "shown" && !treeless];
  const [filter, setFilter] = useState("");
  const changes = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    return wanted ? all.filter(({ path }) => visible(path).toLowerCase().includes(wanted)) : all;
  }, [all, filter]);
  const { places, totals } = useMemo(() => {
    const sum = (side: "added" | "deleted") => changes.reduce((n, { lines }) => n + (lines?.[side] ?? 0), 0);
    return {
      places: new Map(changes.map((change, i) => [keyOf(change), i])),
      totals: changes.every(({ counted, lines }) => counted || lines) && {
        added: sum("added"),
        deleted: sum("deleted"),
      },
    };
  }, [changes]);

  const diff = useRef<DiffListHandle>(null);
  const field = useRef<HTMLInputElement>(null);
  const [currentKey, setCurrentKey] = useState<string>();
  const at = places.get(currentKey ?? "") ?? -1;
  const current = changes[at];
  const [folderSelected, setFolderSelected] = useState(false);
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const [loaded, setLoaded] = useState<ReadonlySet<string>>(new Set());
  const onLoad = useCallback((change: Change) => setLoaded((old) => new Set(old).add(keyOf(change))), []);
  const top = useRef({ at, currentKey });
  top.current = { at, currentKey };
  const onToggle = useCallback((change: Change) => {
    setCollapsed((old) => toggled(old, keyOf(change)));
    // Its header may be stuck far beneath its start.
    keyOf(change) === top.current.currentKey && diff.current?.show(top.current.at);
  }, []);

  const show = (change: Change | undefined) => {
    if (change) {
      diff.current?.show(places.get(keyOf(change)) ?? 0);
      setCurrentKey(keyOf(change));
    }
  };
  const pick = (change: Change | undefined) => {
    show(change);
    change && onPick?.(change);
  };
  const toggleTree = () => {
    setFilter("");
    treeChoice.set(tree ? "hidden" : "shown");
  };
  useCommands([
    command("next", "Next file", "]", () => pick(changes[at + 1]), false),
    command("previous", "Previous file", "[", () => pick(changes[at - 1]), false),
    current && command("collapse", "Collapse or expand this file", "x", () => onToggle(current)),
    command("view", "Switch between unified and split", "v", () =>
      viewChoice.set(view === "split" ? "unified" : "split"),
    ),
    !treeless && command("tree", "Show or hide the file tree", "b", toggleTree),
    tree && command("filter", "Filter the changed files", "f", () => field.current?.select()),
  ]);

  const propsOf = (change: Change): FileProps => ({
    ...{ source, change, view, onLoad, onToggle },
    collapsed: collapsed.has(keyOf(change)),
    loaded: loaded.has(keyOf(change)),
  });
  return {
    ...{ source, all, changes, places, totals, view, collapsed, propsOf, diff },
    ...{ tree, treeless, toggleTree, field, filter, setFilter, filtered: changes.length < all.length },
    ...{ at, current, currentKey, setCurrentKey, show, pick, folderSelected, setFolderSelected },
  };
}
