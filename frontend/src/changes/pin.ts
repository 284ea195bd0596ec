// The review on screen. It follows the draft while the user only watches, and holds still once they take part,
// so that a file which they have read and scrolled past cannot change before they apply it.
import { DraftboxError } from "@draftbox/sdk";
import { useEffect } from "react";
import { pathOf, queryClient, type Sandbox } from "../data/queries";
import { api } from "../data/session";
import { announce } from "../kit/toast";
import { type Changes, fetchChanges, type Source, watched } from "./source";

/** It is behind if the sandbox has written since it was pinned. */
export type Pinned = Changes & { behind?: boolean };

const held = new Set<string>();
const spent = new Set<string>();

const lastOf = (id: string) => queryClient.getQueryData<Pinned>(["sandbox", id, "review"]);
const isGone = (error: unknown) => error instanceof DraftboxError && error.code === "not_found";
const isSame = (a: Changes, b: Changes) =>
  a.changes.length === b.changes.length && a.changes.every(({ revision }, i) => revision === b.changes[i]?.revision);

/** Lets go of a review once something has been taken out of its draft. */
export function endReview(id: string): void {
  const { review, behind } = lastOf(id) ?? {};
  if (review && !spent.has(review)) {
    spent.add(review);
    behind && held.has(id) && announce("The review now has the sandbox's newer writes too");
  }
}

/** Pinning copies what was written, so a review serves for as long as it can. */
async function keep(id: string, last: Pinned, review: string): Promise<Pinned | undefined> {
  const now = await fetchChanges(id);
  if (isSame(now, last)) {
    return { ...now, review };
  }
  if (!held.has(id)) {
    return undefined;
  }
  try {
    // The project's side moves on, even beneath a review.
    const pinned = await fetchChanges(id, { review });
    return pinned.changes.length > 0 ? { ...pinned, review, behind: !isSame(now, pinned) } : undefined;
  } catch (error) {
    if (!isGone(error)) {
      throw error;
    }
    endReview(id);
    return undefined;
  }
}

export function reviewQuery({ id }: Pick<Sandbox, "id">) {
  return watched(id, "review", async (): Promise<Pinned> => {
    const last = lastOf(id);
    const kept = last?.review && !spent.has(last.review) && (await keep(id, last, last.review));
    return kept && !spent.has(kept.review ?? "") ? kept : fetchChanges(id, { review: "new" });
  });
}

/** Moves a review on to the draft as it is now. */
export function catchUp(id: string): Promise<Pinned> {
  spent.add(lastOf(id)?.review ?? "");
  return queryClient.fetchQuery(reviewQuery({ id }));
}

/** Holds a sandbox's review from the first click, key or scroll, for as long as the component is mounted. */
export function useHold(id: string): void {
  useEffect(() => {
    const mounted = new AbortController();
    for (const type of ["pointerdown", "keydown", "wheel"]) {
      addEventListener(type, () => held.add(id), { capture: true, passive: true, signal: mounted.signal });
    }
    return () => {
      mounted.abort();
      held.delete(id);
    };
  }, [id]);
}

/** Makes a call at a review, or if that is gone at a new one. Revisions tell whether the two differ. */
export async function atReview<T>(id: string, review: string | undefined, call: (review?: string) => Promise<T>) {
  try {
    return await call(review);
  } catch (error) {
    if (!review || !isGone(error)) {
      throw error;
    }
    spent.add(review);
    return call((await queryClient.fetchQuery(reviewQuery({ id }))).review);
  }
}

export function draftSource(id: string, pinned: string | undefined, command: Source["command"], at = atReview): Source {
  const params = <Query>(query: Query) => ({ path: pathOf({ id }), query });
  return {
    id,
    command,
    count: async (path) => (await at(id, pinned, (review) => fetchChanges(id, { review, path, lines: true }))).changes,
    diff: (path) =>
      at(id, pinned, (review) =>
        api().GET("/v1/sandboxes/{name}/diff", { params: params({ review, path }), parseAs: "stream" }),
      ),
    content: (path, side, signal) =>
      at(id, pinned, (review) =>
        api().GET("/v1/sandboxes/{name}/changes/content", {
          params: params({ review, path, side }),
          parseAs: "stream",
          signal,
        }),
      ),
  };
}

/** One review and no other, even if it is gone. */
export function reviewSource(id: string, review: string): Source {
  return draftSource(id, review, undefined, (_, __, call) => call(review));
}
