import { DraftboxError } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { type MouseEvent, useMemo, useRef } from "react";
import { pathOf, queryClient, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { confirm } from "../kit/Dialog";
import { count, visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { announce } from "../kit/toast";
import { type Change, changesQuery } from "./list";
import { isOutdated } from "./outdated";
import { beneath, pathsToApply } from "./selection";

/** The most that one request may name. */
const maxPaths = 10_000;

const told = (changes: Change[]) =>
  changes.length === 1 && changes[0] ? `\`${changes[0].path}\`` : count(changes.length, "change");

/** The manager refuses to touch a change of any other revision. */
const revisionsOf = (seen: Change[]) => seen.flatMap(({ revision }) => revision ?? []);

function refuseOutdated({ path }: Change): Promise<never> {
  const detail = `nothing was applied: \`${visible(path)}\` changed, and its new diff is not shown yet`;
  const hint = "Look at it again, then apply. If the sandbox keeps writing to it, stop the sandbox first.";
  return Promise.reject(new DraftboxError({ status: 409, code: "conflict", detail, hint }));
}

async function apply(id: string, seen: Change[], paths?: string[]): Promise<string> {
  const request = { params: { path: pathOf({ id }) }, body: { paths, revisions: revisionsOf(seen) } };
  return `Applied ${told((await body(api().POST("/v1/sandboxes/{name}/apply", request))).applied)}`;
}

async function discard(id: string, seen: Change[], paths?: string[]): Promise<string> {
  const request = { params: { path: pathOf({ id }) }, body: { paths, revisions: revisionsOf(seen) } };
  const { discarded } = await body(api().POST("/v1/sandboxes/{name}/discard", request));
  return paths ? `Discarded ${told(discarded)}` : "Discarded the draft";
}

/** Ignores the rest of a double click, by when the next file's button may be under the pointer. */
export const onFirstClick = (run: () => void) => (event: MouseEvent) => event.detail > 1 || run();

export interface Actions {
  apply(chosen: Change[]): void;
  /** With a folder, every write in it goes, listed or not. */
  discard(chosen: Change[], folder?: string): void;
  discardAll(): void;
}

const lasting = "Your project stays as it is. This cannot be undone.";

/** Applies and discards, one at a time. */
export function useActions({ id }: Sandbox, listed: Change[]) {
  const mutation = useMutation({
    mutationFn: ({ run }: { doing: string; run(): Promise<string> }) => run(),
    onSuccess: (message) => announce(message),
    onSettled: () => {
      void queryClient.invalidateQueries({ queryKey: ["overview"] });
      return queryClient.invalidateQueries({ queryKey: changesQuery({ id }).queryKey });
    },
  });
  const latest = useRef({ listed, mutation });
  latest.current = { listed, mutation };
  const actions = useMemo((): Actions => {
    const start = (doing: string, run: () => Promise<string>) =>
      latest.current.mutation.isPending || latest.current.mutation.mutate({ doing, run });
    return {
      async apply(chosen) {
        const seen = latest.current.listed;
        const paths = pathsToApply(chosen, seen);
        // A folder's path takes along all that is beneath it.
        const going = beneath(paths, seen);
        const old = going.find(({ path }) => isOutdated(id, path));
        if (old) {
          start("Applying", () => refuseOutdated(old));
          return;
        }
        const question = {
          title: `Apply ${count(going.length, "change")}?`,
          body: `A folder is applied with all that is in it. That is ${count(going.length - chosen.length, "change")} more than you chose.`,
          action: "Apply",
        };
        if (chosen.length > 0 && (going.length <= chosen.length || (await confirm(question)))) {
          // Naming no path means all of them.
          const whole = paths.length > maxPaths && going.length === seen.length;
          start("Applying", () => apply(id, seen, whole ? undefined : paths));
        }
      },
      async discard(chosen, folder) {
        const paths = folder ? [folder] : [...new Set(chosen.map(({ path }) => path))];
        const seen = latest.current.listed;
        const lost = count(beneath(paths, seen).length, "change");
        const ignored = folder || chosen.some(({ kind }) => kind === "folder");
        const question = {
          title: <>Discard {paths.length === 1 ? <Literal text={paths.join()} /> : lost}?</>,
          body: `The draft loses ${lost}${ignored ? ", and any ignored files that the sandbox wrote there" : ""}. ${lasting}`,
        };
        if (paths.length > 0 && (await confirm({ ...question, action: "Discard", danger: true }))) {
          start("Discarding", () => discard(id, seen, paths));
        }
      },
      async discardAll() {
        const seen = latest.current.listed;
        const loss = `The draft loses every change, and also its commits and the ignored files that the sandbox wrote, such as installed packages. ${lasting}`;
        if (await confirm({ title: "Discard the whole draft?", body: loss, action: "Discard all", danger: true })) {
          start("Discarding", () => discard(id, seen));
        }
      },
    };
  }, [id]);
  const doing = mutation.isPending ? mutation.variables.doing : undefined;
  return { actions, doing, refusal: mutation.error, dismiss: mutation.reset };
}
