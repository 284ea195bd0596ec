import { Pin } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { useCommands } from "../commands/registry";
import { resolutionOf, useAnswers } from "../conflicts/answers";
import type { Sandbox } from "../data/queries";
import { isWithin, pathRoute, shellWord, useRoutePath } from "../files/paths";
import { Button, onFirstClick } from "../kit/Button";
import { count } from "../kit/format";
import { announceFailure } from "../kit/toast";
import { navigate } from "../routes";
import type { Actions } from "./actions";
import { command, useBrowse } from "./browse";
import { useCursor } from "./cursor";
import { FileDiff } from "./FileDiff";
import type { Change } from "./list";
import { Panes, Toolbar } from "./Panes";
import { catchUp, draftSource, type Pinned, useHold } from "./pin";

interface ReviewProps {
  sandbox: Sandbox;
  list: Pinned;
  actions: Actions;
  /** The action that is under way. */
  doing: string | undefined;
  /** It takes the place of the note on conflicts. */
  banner: ReactNode;
  menu: ReactNode;
}

export function Review({ sandbox: { id, name, base }, list, actions, doing, banner, menu }: ReviewProps) {
  const { review, behind } = list;
  useHold(id);
  const showNewer = () => void catchUp(id).catch(announceFailure);
  const source = useMemo(
    () => draftSource(id, review, (path) => `draftbox diff ${name} ${shellWord(path.replace(/^-/, "./-"))}`),
    [id, name, review],
  );
  const asked = useRoutePath();
  const followed = useRef("");
  const routing = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(routing.current), []);
  const onPick = ({ path }: Change) => {
    followed.current = path;
    // Safari allows a page only so many of these a second.
    clearTimeout(routing.current);
    routing.current = setTimeout(() => navigate(pathRoute(name, "changes", path), { replace: true }), 200);
  };
  const browse = useBrowse(source, list.changes, { onPick });
  const { changes, filtered, at, current, folderSelected, show } = browse;
  const selected = useCursor(browse, actions);
  const target = useMemo(
    () => (asked ? changes.find(({ path }) => isWithin(path, asked)) : undefined),
    [changes, asked],
  );
  // biome-ignore lint/correctness/useExhaustiveDependencies: a route is followed once, when its file is listed
  useEffect(() => {
    if (target && asked !== followed.current) {
      followed.current = target.path;
      show(target);
    }
  }, [asked, Boolean(target)]);

  const answers = useAnswers(id);
  const isOpen = (change: Change) => Boolean(change.conflict) && !resolutionOf(answers, change);
  const ready = changes.filter((change) => !isOpen(change));
  const conflicts = changes.length - ready.length;
  const busy = doing !== undefined;
  const scope = filtered ? `${changes.length.toLocaleString()} shown` : "all";
  const canApply = !busy && changes.length > 0 && conflicts === 0;
  const discardShown = () => (filtered ? actions.discard(changes) : actions.discardAll());
  const onFolder = (action: "apply" | "discard", folder: string) => {
    const inside = changes.filter(({ path }) => isWithin(path, folder));
    action === "apply" ? actions.apply(inside) : actions.discard(inside, filtered ? undefined : folder);
  };
  useCommands([
    current && !folderSelected && command("apply", "Apply this file", "A", () => actions.apply([current])),
    current && !folderSelected && command("discard", "Discard this file", "D", () => actions.discard([current])),
    canApply && command("apply-all", `Apply ${scope}`, "", () => actions.apply(changes)),
    command("discard-all", `Discard ${scope}`, "", discardShown),
    behind && command("newer", "Show the newer writes", "r", showNewer),
  ]);

  return (
    <>
      <Toolbar browse={browse} noun="change" doing={doing}>
        <Button disabled={busy || changes.length === 0} onClick={discardShown}>
          Discard {scope}
        </Button>
        <Button variant="primary" disabled={!canApply} onClick={onFirstClick(() => actions.apply(changes))}>
          Apply {scope}
        </Button>
        {menu}
      </Toolbar>
      {behind && (
        <div className="changes-notice row" role="status">
          <Pin className="soft" aria-hidden />
          <span className="grow">The sandbox has written more. Apply takes only what is here.</span>
          <Button onClick={showNewer}>Show newer writes</Button>
        </div>
      )}
      {banner ||
        (conflicts > 0 && (
          <div className="changes-notice row" data-tone="warn" role="status">
            <span className="dot warn" />
            <span className="grow">{count(conflicts, "change conflicts", "changes conflict")} with your project.</span>
            <Button variant="quiet" onClick={() => show([...changes.slice(at + 1), ...changes].find(isOpen))}>
              Show
            </Button>
            {ready.length > 0 && (
              <Button disabled={busy} onClick={onFirstClick(() => actions.apply(ready))}>
                Apply the rest
              </Button>
            )}
          </div>
        ))}
      <Panes {...{ browse, busy, onFolder }}>
        {(file) => (
          <FileDiff
            {...file}
            {...{ name, review, actions, busy }}
            live={base === "live"}
            resolved={!isOpen(file.change)}
            selected={file.change === current ? selected : undefined}
          />
        )}
      </Panes>
    </>
  );
}
