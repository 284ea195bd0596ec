// The list of a draft's changes. Counting lines reads every file, so it is done once for each revision.
import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { queryClient } from "../data/queries";
import { askTogether, firstBatch } from "./batch";
import type { Source } from "./source";
import { inTreeOrder, keyOf } from "./tree";

/** Until it is counted, its lines are those of an earlier revision. They are absent if counting failed. */
export type Change = Schemas["Change"] & { counted?: boolean };

/** Above this the manager does not compare by line. */
export const maxText = 8 << 20;

type Counts = Map<string, Change>;

function isCounted(change: Change, counts?: Counts): boolean {
  const count = counts?.get(keyOf(change));
  return count !== undefined && count.revision === change.revision;
}

const needsCount = (change: Change) => change.kind !== "folder" && change.size <= maxText;

async function countMore(source: Source, changes: Change[], old: Counts | undefined): Promise<Counts> {
  const counts: Counts = new Map();
  for (const key of changes.map(keyOf)) {
    const known = old?.get(key);
    known && counts.set(key, known);
  }
  const due = changes.filter((change) => needsCount(change) && !isCounted(change, counts));
  const ask = async (batch: Change[]) => {
    const answer = await source.count(batch.map(({ path }) => path));
    const lines = new Map(answer.map((change) => [keyOf(change), change.lines]));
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
export function useCounted(source: Source, listed: Change[]): Change[] {
  const ordered = useMemo(() => inTreeOrder(listed), [listed]);
  const queryKey = ["line-counts", source.id];
  const { data: counts } = useQuery({
    queryKey,
    queryFn: () => countMore(source, ordered, queryClient.getQueryData<Counts>(queryKey)),
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: ({ state }) =>
      ordered.some((change) => needsCount(change) && !isCounted(change, state.data)) && (state.error ? 2000 : 100),
  });
  return useMemo(() => ordered.map((change) => withCount(change, counts)), [ordered, counts]);
}
