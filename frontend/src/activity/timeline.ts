// Fetches the timeline. Only its newest page follows events, so a busy agent costs the same however far one has read.
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { liveRuns } from "../sandboxes/runs";
import { type Entry, isLive, keyOf } from "./entries";

const pageSize = 100;
export const livePace = 2000;

interface Page {
  entries: Entry[];
  /** Where the next page starts, unless this is the last. */
  before?: string;
}

/** Automatic snapshots have their own tab. Here they would break up each stretch of an agent's runs. */
const isTold = ({ event }: Entry) => event?.type !== "snapshot.created" || !/^auto-\d+$/.test(event.detail ?? "");

async function fetchPage(sandbox: Sandbox, before?: string): Promise<Page> {
  const params = { path: pathOf(sandbox), query: { limit: pageSize, before } };
  const entries = await body(api().GET("/v1/sandboxes/{name}/activity", { params }));
  return { entries: entries.filter(isTold), before: entries.length < pageSize ? undefined : entries.at(-1)?.time };
}

/** The newest page, and the runs from before it that still live. */
async function fetchNewest(sandbox: Sandbox): Promise<Page> {
  const page = await fetchPage(sandbox);
  const { before } = page;
  if (!before) {
    return page;
  }
  const live = await liveRuns(sandbox);
  const listed = new Set(page.entries.map(keyOf));
  const buried = live.filter((run) => !listed.has(run.id) && Date.parse(run.started_at) <= Date.parse(before));
  // The list of live runs leaves out their denials.
  const runs = await Promise.all(
    buried.map((run, i) => (i < 10 ? body(api().GET("/v1/runs/{id}", { params: { path: { id: run.id } } })) : run)),
  );
  return { before, entries: [...page.entries, ...runs.map((run) => ({ time: run.started_at, run }))] };
}

/** While somebody reads, entries keep their places and new ones are only counted. */
export function useTimeline(sandbox: Sandbox, reading: boolean) {
  const newest = useQuery({
    queryKey: ["sandbox", sandbox.id, "activity"],
    queryFn: () => fetchNewest(sandbox),
    refetchInterval: ({ state }) => (state.data?.entries.some(isLive) ? livePace : false),
  });
  const [held, setHeld] = useState<Page & { paged?: boolean }>();
  const first = held ?? newest.data;
  if (reading ? !held && first : held && !held.paged) {
    setHeld(reading ? first : undefined);
  }
  const older = useInfiniteQuery({
    queryKey: ["older activity", sandbox.id, held?.paged && held.before],
    queryFn: ({ pageParam }) => fetchPage(sandbox, pageParam),
    initialPageParam: held?.before,
    getNextPageParam: (page) => page.before,
    enabled: held?.paged === true,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });

  const pages = [first, ...(older.data?.pages ?? [])];
  const placed = new Map(pages.flatMap((page) => page?.entries ?? []).map((entry) => [keyOf(entry), entry]));
  const fresh = new Map(newest.data?.entries.map((entry) => [keyOf(entry), entry]));
  return {
    loaded: first !== undefined,
    error: newest.error ?? older.error,
    retry: () => (newest.error ? newest.refetch() : older.fetchNextPage()),
    /** As they were when they took their places. */
    entries: [...placed.values()],
    /** The newest page as it is now, by key. */
    fresh,
    unseen: [...fresh.values()].filter((entry) => !placed.has(keyOf(entry))),
    hasOlder: pages.at(-1)?.before !== undefined,
    fetchingOlder: older.isFetching,
    fetchOlder: () => (held?.paged ? older.fetchNextPage() : setHeld(first && { ...first, paged: true })),
    catchUp: () => setHeld(undefined),
  };
}
