import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { useMemo, useRef } from "react";
import { resolutionsFor } from "../conflicts/answers";
import type { Sandbox } from "../data/queries";
import { confirm } from "../kit/Dialog";
import { count, visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { apply, discard, undo } from "./calls";
import { Flagged } from "./Flagged";
import type { Change } from "./list";
import { isOutdated } from "./outdated";
import { beneath, pathsToApply } from "./selection";
import { type Changes, relist } from "./source";

/** The most that one request may name. */
const maxPaths = 10_000;

/** The manager refuses to touch a change of any other revision. */
const revisionsOf = (seen: Change[]) => seen.flatMap(({ revision }) => revision ?? []);

function refuseOutdated({ path }: Change, done: string): Promise<never> {
  const detail = `nothing was ${done}: \`${visible(path)}\` changed, and its new diff is not shown yet`;
  const hint = "Look at it again first. If the sandbox keeps writing to it, stop the sandbox.";
  return Promise.reject(new DraftboxError({ status: 409, code: "conflict", detail, hint }));
}

/** The manager would refuse too, but with the CLI's flags for a hint. */
function refuseConflict({ path }: Change): Promise<never> {
  const detail = `nothing was applied: \`${visible(path)}\` conflicts with your project`;
  const hint = "Settle it first, at the top of its diff.";
  return Promise.reject(new DraftboxError({ status: 409, code: "conflict", detail, hint }));
}

/** Asks first if any of these changes is flagged. */
export async function acceptsFlags(going: Change[]): Promise<boolean> {
  const flagged = going.filter(({ flags }) => flags?.length);
  const body = (
    <div className="stack">
      <p>Once applied, {flagged.length === 1 ? "it" : "they"} can act outside the sandbox.</p>
      <Flagged flags={flagged.flatMap(({ path, flags }) => flags?.map(({ message }) => ({ path, message })) ?? [])} />
    </div>
  );
  const title = `Apply ${count(flagged.length, "flagged change")}?`;
  return flagged.length === 0 || confirm({ title, body, action: "Apply" });
}

export interface Actions {
  apply(chosen: Change[]): void;
  /** With a folder, every write in it goes, listed or not. */
  discard(chosen: Change[], folder?: string): void;
  discardAll(): void;
  hunk(action: "apply" | "discard", change: Change, place: number, onDone?: () => void): void;
  undo(): void;
}

/** Applies, discards and undoes, one at a time. Each acts on the list that was on screen when it was asked for. */
export function useActions(sandbox: Sandbox, list: Changes | undefined) {
  const { id } = sandbox;
  const mutation = useMutation({
    mutationFn: ({ run }: { doing: string; run(): Promise<void> }) => run(),
    onSettled: () => relist(id),
  });
  const latest = useRef({ sandbox, list, mutation });
  latest.current = { sandbox, list, mutation };
  const actions = useMemo((): Actions => {
    const start = (doing: string, run: (sandbox: Sandbox) => Promise<void>) => {
      const { mutation, sandbox } = latest.current;
      mutation.isPending || mutation.mutate({ doing, run: () => run(sandbox) });
    };
    const onScreen = () => {
      const { changes: seen = [], review } = latest.current.list ?? {};
      return { seen, review, revisions: revisionsOf(seen) };
    };
    const isLive = () => latest.current.sandbox.base === "live";
    const lasting = () =>
      `Your project stays as it is. ${isLive() ? "This cannot be undone." : "A snapshot is taken first."}`;
    return {
      async apply(chosen) {
        const { seen, review, revisions } = onScreen();
        const paths = pathsToApply(chosen, seen);
        // A folder's path takes along all that is beneath it.
        const going = beneath(paths, seen);
        const old = going.find(({ path }) => isOutdated(id, path));
        if (old) {
          start("Applying", () => refuseOutdated(old, "applied"));
          return;
        }
        const resolutions = resolutionsFor(id, going);
        const settled = new Set(resolutions.map(({ path }) => path));
        const open = going.find(({ path, conflict }) => conflict && !settled.has(path));
        if (open) {
          start("Applying", () => refuseConflict(open));
          return;
        }
        const kept = new Set(resolutions.filter(({ take }) => take === "project").map(({ path }) => path));
        const question = {
          title: `Apply ${count(going.length, "change")}?`,
          body: `A folder is applied with all that is in it. That is ${count(going.length - chosen.length, "change")} more than you chose.`,
          action: "Apply",
        };
        if (
          chosen.length > 0 &&
          (going.length <= chosen.length || (await confirm(question))) &&
          (await acceptsFlags(going.filter(({ path }) => !kept.has(path))))
        ) {
          // Naming no path means all of them.
          const whole = paths.length > maxPaths && going.length === seen.length;
          const selection = { paths: whole ? undefined : paths, review, revisions, resolutions };
          start("Applying", (sandbox) => apply(sandbox, selection));
        }
      },
      async discard(chosen, folder) {
        const paths = folder ? [folder] : [...new Set(chosen.map(({ path }) => path))];
        const { seen, revisions } = onScreen();
        const lost = count(beneath(paths, seen).length, "change");
        const ignored = folder || chosen.some(({ kind }) => kind === "folder");
        const question = {
          title: <>Discard {paths.length === 1 ? <Literal text={paths.join()} /> : lost}?</>,
          body: `The draft loses ${lost}${ignored ? ", and any ignored files that the sandbox wrote there" : ""}. ${lasting()}`,
        };
        if (paths.length > 0 && (await confirm({ ...question, action: "Discard", danger: true }))) {
          start("Discarding", (sandbox) => discard(sandbox, { paths, revisions }));
        }
      },
      async discardAll() {
        const { revisions } = onScreen();
        const loss = `The draft loses every change, and also its commits and the ignored files that the sandbox wrote, such as installed packages. ${lasting()}`;
        if (await confirm({ title: "Discard the whole draft?", body: loss, action: "Discard all", danger: true })) {
          start("Discarding", (sandbox) => discard(sandbox, { revisions }));
        }
      },
      async hunk(action, change, place, onDone) {
        const { review } = onScreen();
        const { path, revision = "" } = change;
        const hunks: Schemas["Hunks"][] = [{ path, revision, hunks: [place] }];
        const question = { title: "Discard this hunk?", body: lasting(), action: "Discard", danger: true };
        if (isOutdated(id, path)) {
          start("Checking", () => refuseOutdated(change, action === "apply" ? "applied" : "discarded"));
        } else if (action === "apply") {
          (await acceptsFlags([change])) &&
            start("Applying", (sandbox) => apply(sandbox, { review, hunks }).then(onDone));
        } else if (!isLive() || (await confirm(question))) {
          start("Discarding", (sandbox) => discard(sandbox, { hunks }).then(onDone));
        }
      },
      undo: () => start("Undoing", undo),
    };
  }, [id]);
  const doing = mutation.isPending ? mutation.variables.doing : undefined;
  return { actions, doing, refusal: mutation.error, dismiss: mutation.reset };
}
