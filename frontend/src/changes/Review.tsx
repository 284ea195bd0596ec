import { PanelLeft, SearchX } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef, useState } from "react";
import { useCommands } from "../commands/registry";
import type { Sandbox } from "../data/queries";
import { isWithin, pathRoute, useRoutePath } from "../files/paths";
import { Button, IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Segmented } from "../kit/Field";
import { count, visible } from "../kit/format";
import { createChoice, useStore } from "../kit/store";
import { navigate } from "../routes";
import { type Actions, onFirstClick } from "./actions";
import { DiffList, type DiffListHandle } from "./DiffList";
import { FileDiff } from "./FileDiff";
import { FileTree } from "./FileTree";
import { type Change, useCounted } from "./list";
import { Counts } from "./Marks";
import { keyOf, toggled } from "./tree";

const viewChoice = createChoice("changes.view", ["unified", "split"]);
const treeChoice = createChoice("changes.tree", ["shown", "hidden"]);

interface ReviewProps {
  sandbox: Sandbox;
  listed: Change[];
  actions: Actions;
  /** The action that is under way. */
  doing: string | undefined;
}

export function Review({ sandbox: { id, name }, listed, actions, doing }: ReviewProps) {
  const sandbox = useMemo(() => ({ id, name }), [id, name]);
  const all = useCounted(sandbox, listed);
  const [view, tree] = [useStore(viewChoice), useStore(treeChoice) === "shown"];
  const [filter, setFilter] = useState("");
  const changes = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    return wanted ? all.filter(({ path }) => visible(path).toLowerCase().includes(wanted)) : all;
  }, [all, filter]);
  const filtered = changes.length < all.length;
  const { places, totals, clean } = useMemo(() => {
    const sum = (side: "added" | "deleted") => changes.reduce((n, { lines }) => n + (lines?.[side] ?? 0), 0);
    return {
      places: new Map(changes.map((change, i) => [keyOf(change), i])),
      totals: changes.every(({ counted, lines }) => counted || lines) && {
        added: sum("added"),
        deleted: sum("deleted"),
      },
      clean: changes.filter(({ conflict }) => !conflict),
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

  const asked = useRoutePath();
  const followed = useRef("");
  const show = (change: Change | undefined) => {
    if (change) {
      followed.current = change.path;
      diff.current?.show(places.get(keyOf(change)) ?? 0);
      setCurrentKey(keyOf(change));
    }
  };
  const pick = (change: Change) => {
    show(change);
    // Safari allows a page only so many of these a second.
    clearTimeout(routing.current);
    routing.current = setTimeout(() => navigate(pathRoute(name, "changes", change.path), { replace: true }), 200);
  };
  const routing = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(routing.current), []);
  const target = useMemo(
    () => (asked ? changes.find(({ path }) => isWithin(path, asked)) : undefined),
    [changes, asked],
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a route is followed once, when its file is listed
  useEffect(() => {
    asked !== followed.current && show(target);
  }, [asked, Boolean(target)]);

  const busy = doing !== undefined;
  const conflicts = changes.length - clean.length;
  const scope = filtered ? `${changes.length.toLocaleString()} shown` : "all";
  const canApply = !busy && changes.length > 0 && conflicts === 0;
  const discardShown = () => (filtered ? actions.discard(changes) : actions.discardAll());
  const onFolder = (action: "apply" | "discard", folder: string) => {
    const inside = changes.filter(({ path }) => isWithin(path, folder));
    action === "apply" ? actions.apply(inside) : actions.discard(inside, filtered ? undefined : folder);
  };
  const toggleTree = () => {
    setFilter("");
    treeChoice.set(tree ? "hidden" : "shown");
  };
  const step = (by: number) => {
    const next = changes[at + by];
    next && pick(next);
  };
  const command = (id: string, title: string, key: string, run: () => void, once = true) => {
    return { id: `changes.${id}`, title, group: "Changes", keys: key ? [key] : [], once, run };
  };
  useCommands([
    command("next", "Next file", "]", () => step(1), false),
    command("previous", "Previous file", "[", () => step(-1), false),
    current && !folderSelected && command("apply", "Apply this file", "A", () => actions.apply([current])),
    current && !folderSelected && command("discard", "Discard this file", "D", () => actions.discard([current])),
    current && command("collapse", "Collapse or expand this file", "x", () => onToggle(current)),
    command("view", "Switch between unified and split", "v", () =>
      viewChoice.set(view === "split" ? "unified" : "split"),
    ),
    command("tree", "Show or hide the file tree", "b", toggleTree),
    tree && command("filter", "Filter the changed files", "f", () => field.current?.select()),
    canApply && command("apply-all", `Apply ${scope}`, "", () => actions.apply(changes)),
    command("discard-all", `Discard ${scope}`, "", discardShown),
  ]);

  return (
    <>
      <div className="toolbar changes-toolbar">
        <IconButton icon={PanelLeft} label="File tree" aria-expanded={tree} onClick={toggleTree} />
        <span className="row grow">
          <span className="clip" role="status">
            {busy
              ? `${doing}…`
              : `${filtered ? `${changes.length.toLocaleString()} of ` : ""}${count(all.length, "change")}`}
          </span>
          {totals && !busy && <Counts {...totals} />}
        </span>
        <Segmented
          label="Layout"
          value={view}
          options={[
            { value: "unified", label: "Unified" },
            { value: "split", label: "Split" },
          ]}
          onChange={viewChoice.set}
        />
        <Button disabled={busy || changes.length === 0} onClick={discardShown}>
          Discard {scope}
        </Button>
        <Button variant="primary" disabled={!canApply} onClick={onFirstClick(() => actions.apply(changes))}>
          Apply {scope}
        </Button>
      </div>
      {conflicts > 0 && (
        <div className="changes-conflicts row" role="status">
          <span className="dot warn" />
          <span className="grow">{count(conflicts, "change conflicts", "changes conflict")} with your project.</span>
          <Button variant="quiet" onClick={() => show([...changes.slice(at + 1), ...changes].find((c) => c.conflict))}>
            Show
          </Button>
          {clean.length > 0 && (
            <Button disabled={busy} onClick={onFirstClick(() => actions.apply(clean))}>
              Apply the rest
            </Button>
          )}
        </div>
      )}
      <div className="changes-panes">
        {tree && (
          <div className="changes-side">
            <input
              className="input"
              type="search"
              aria-label="Filter the changed files"
              placeholder="Filter"
              spellCheck={false}
              ref={field}
              value={filter}
              onChange={(event) => setFilter(event.target.value)}
              onKeyDown={({ key, currentTarget }) => (key === "Escape" || key === "Enter") && currentTarget.blur()}
            />
            {changes.length > 0 && (
              <FileTree
                changes={changes}
                current={current}
                busy={busy}
                onPick={pick}
                onFolder={onFolder}
                onFolderSelected={setFolderSelected}
              />
            )}
          </div>
        )}
        {changes.length === 0 ? (
          <Empty
            icon={SearchX}
            title="No path matches"
            actions={<Button onClick={() => setFilter("")}>Clear the filter</Button>}
          >
            The filter looks for its text anywhere in a path.
          </Empty>
        ) : (
          <DiffList
            key={filter}
            ref={diff}
            id={id}
            changes={changes}
            collapsed={collapsed}
            current={currentKey}
            onCurrent={setCurrentKey}
          >
            {(change) => (
              <FileDiff
                {...{ sandbox, change, view, actions, busy, onLoad, onToggle }}
                collapsed={collapsed.has(keyOf(change))}
                loaded={loaded.has(keyOf(change))}
              />
            )}
          </DiffList>
        )}
      </div>
    </>
  );
}
