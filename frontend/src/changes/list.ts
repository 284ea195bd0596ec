// The list of a draft's changes. Counting lines reads every file, so it is done once for each revision.
import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { pathOf, queryClient, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { askTogether, firstBatch } from "./batch";
import { inTreeOrder, keyOf } from "./tree";

/** Until it is counted, its lines are those of an earlier revision. They are absent if counting failed. */
export type Change = Schemas["Change"] & { counted?: boolean };

/** Above this the manager does not compare by line. */
export const maxText = 8 << 20;

const took = new Map<string, number>();

function fetchChanges(id: string): Promise<Schemas["Changes"]> {
  return body(api().GET("/v1/sandboxes/{name}/changes", { params: { path: pathOf({ id }) } }));
}

export function changesQuery({ id }: Pick<Sandbox, "id">) {
  return queryOptions({
    queryKey: ["sandbox", id, "changes"],
    queryFn: () => {
      const start = performance.now();
      return fetchChanges(id).finally(() => took.set(id, performance.now() - start));
    },
    // Watching takes at most a fifth of the manager's time.
    refetchInterval: () => Math.max(2000, Math.ceil((4 * (took.get(id) ?? 0)) / 1000) * 1000),
  });
}

type Counts = Map<string, Change>;

const isCounted = (change: Change, counts?: Counts) => counts?.get(keyOf(change))?.revision === change.revision;
const needsCount = (change: Change) => change.kind !== "folder" && change.size <= maxText;

async function countMore(id: string, changes: Change[], old: Counts | undefined): Promise<Counts> {
  const counts: Counts = new Map();
  for (const key of changes.map(keyOf)) {
    const known = old?.get(key);
    known && counts.set(key, known);
  }
  const due = changes.filter((change) => needsCount(change) && !isCounted(change, counts));
  const ask = async (batch: Change[]) => {
    const params = { path: pathOf({ id }), query: { path: batch.map(({ path }) => path), lines: true } };
    const answer = await body(api().GET("/v1/sandboxes/{name}/changes", { params }));
    const lines = new Map(answer.changes.map((change) => [keyOf(change), change.lines]));
    for (const change of batch) {
      counts.set(keyOf(change), { ...change, lines: lines.get(keyOf(change)) });
    }
  };
  if (due.length > 0) {
    // The first batch is small, since the first screen waits for it.
    await askTogether(firstBatch(due, old ? 500 : 40), ask, (change, error) => {
      if (error instanceof DraftboxError && error.status === 0) {
        throw error;
      }
      counts.set(keyOf(change), change);
    });
  }
  return counts;
}

const merged = new WeakMap<Change, { count: Change | undefined; change: Change }>();

/** The same object for as long as it says the same, so that its file is not drawn again. */
function withCount(listed: Change, counts: Counts | undefined): Change {
  const count = counts?.get(keyOf(listed));
  let entry = merged.get(listed);
  if (!entry || entry.count !== count) {
    const counted = !needsCount(listed) || isCounted(listed, counts);
    entry = { count, change: { ...listed, lines: needsCount(listed) ? count?.lines : undefined, counted } };
    merged.set(listed, entry);
  }
  return entry.change;
}

/** Adds the counts of lines to a list as they arrive, and puts it in the tree's order. */
export function useCounted({ id }: Pick<Sandbox, "id">, listed: Change[]): Change[] {
  const ordered = useMemo(() => inTreeOrder(listed), [listed]);
  const queryKey = ["line-counts", id];
  const { data: counts } = useQuery({
    queryKey,
    queryFn: () => countMore(id, ordered, queryClient.getQueryData<Counts>(queryKey)),
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: ({ state }) =>
      ordered.some((change) => needsCount(change) && !isCounted(change, state.data)) && (state.error ? 2000 : 100),
  });
  return useMemo(() => ordered.map((change) => withCount(change, counts)), [ordered, counts]);
}
