import { DraftboxError } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { useMemo, useRef } from "react";
import { pathOf, queryClient, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { confirm } from "../kit/Dialog";
import { count, visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { announce } from "../kit/toast";
import { type Change, changesQuery, fetchChanges } from "./list";
import { beneath, firstUnseen, pathsToApply } from "./selection";

/** The most that one request may name. */
const maxPaths = 10_000;

const told = (changes: Change[]) =>
  changes.length === 1 && changes[0] ? `\`${changes[0].path}\`` : count(changes.length, "change");

async function apply(id: string, chosen: Change[], listed: Change[]): Promise<string> {
  const { changes: present } = await fetchChanges(id);
  const paths = pathsToApply(chosen, present);
  // Naming no path means all of them.
  const whole = paths.length > maxPaths && chosen.length === listed.length;
  const unseen = firstUnseen(whole ? present : beneath(paths, present), listed);
  if (unseen) {
    const detail = `nothing was applied: \`${visible(unseen.path)}\` changed a moment ago`;
    const hint = "Look at it again, then apply. If the sandbox keeps writing to it, stop the sandbox first.";
    throw new DraftboxError({ status: 409, code: "conflict", detail, hint });
  }
  const request = { params: { path: pathOf({ id }) }, body: whole ? {} : { paths } };
  return `Applied ${told((await body(api().POST("/v1/sandboxes/{name}/apply", request))).applied)}`;
}

async function discard(id: string, paths?: string[]): Promise<string> {
  const request = { params: { path: pathOf({ id }) }, body: { paths } };
  const { discarded } = await body(api().POST("/v1/sandboxes/{name}/discard", request));
  return paths ? `Discarded ${told(discarded)}` : "Discarded the draft";
}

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
      apply(chosen) {
        const { listed } = latest.current;
        chosen.length > 0 && start("Applying", () => apply(id, chosen, listed));
      },
      async discard(chosen, folder) {
        const paths = folder ? [folder] : [...new Set(chosen.map(({ path }) => path))];
        const lost = count(beneath(paths, latest.current.listed).length, "change");
        const ignored = folder || chosen.some(({ kind }) => kind === "folder");
        const question = {
          title: <>Discard {paths.length === 1 ? <Literal text={paths.join()} /> : lost}?</>,
          body: `The draft loses ${lost}${ignored ? ", and any ignored files that the sandbox wrote there" : ""}. ${lasting}`,
        };
        if (paths.length > 0 && (await confirm({ ...question, action: "Discard", danger: true }))) {
          start("Discarding", () => discard(id, paths));
        }
      },
      async discardAll() {
        const loss = `The draft loses every change, and also its commits and the ignored files that the sandbox wrote, such as installed packages. ${lasting}`;
        if (await confirm({ title: "Discard the whole draft?", body: loss, action: "Discard all", danger: true })) {
          start("Discarding", () => discard(id));
        }
      },
    };
  }, [id]);
  const doing = mutation.isPending ? mutation.variables.doing : undefined;
  return { actions, doing, refusal: mutation.error, dismiss: mutation.reset };
}
