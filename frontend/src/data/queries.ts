// All that the manager knows flows through this one cache. A key that starts
// with ["sandbox", id] is fetched again whenever an event names that sandbox.
import type { Schemas } from "@draftbox/sdk";
import { MutationCache, QueryCache, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { api, body, noticeRefusal } from "./session";

export type Sandbox = Schemas["Sandbox"];
export type Glance = Schemas["Glance"];

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeRefusal }),
  mutationCache: new MutationCache({ onError: noticeRefusal }),
  defaultOptions: {
    // The manager is on loopback, so it is there when the computer is offline.
    queries: { networkMode: "always", retry: false },
    mutations: { networkMode: "always" },
  },
});

/** A route's sandbox. It goes by id, since a name can pass to another sandbox. */
export function pathOf(sandbox: Pick<Sandbox, "id">): { name: string } {
  return { name: sandbox.id };
}

/** Snapshots and forks need a frozen base, or no project. */
export function canSnapshot({ base, project }: Sandbox): boolean {
  return base === "frozen" || !project;
}

export const infoQuery = queryOptions({
  queryKey: ["info"],
  queryFn: () => body(api().GET("/v1/info")),
  staleTime: 60_000,
});

/** Only an owner answers, grants and changes machines. */
export function useOwns(): boolean {
  return useQuery(infoQuery).data?.role === "owner";
}

export const sandboxesQuery = queryOptions({
  queryKey: ["sandboxes"],
  queryFn: () => body(api().GET("/v1/sandboxes")),
  staleTime: 60_000,
});

/** Asking is what makes the manager measure, and a hidden page does not ask. */
export const overviewQuery = queryOptions({
  queryKey: ["overview"],
  queryFn: async (): Promise<Record<string, Glance>> =>
    Object.fromEntries((await body(api().GET("/v1/overview"))).map((glance) => [glance.id, glance])),
  staleTime: 2000,
});

export const profilesQuery = queryOptions({ queryKey: ["profiles"], queryFn: () => body(api().GET("/v1/profiles")) });

/** The doctor runs a real sandbox, so it is asked once and then on request. */
export const doctorQuery = queryOptions({
  queryKey: ["doctor"],
  queryFn: () => body(api().POST("/v1/doctor", { body: {} })),
  staleTime: Number.POSITIVE_INFINITY,
});

export function useGlance(sandbox: Pick<Sandbox, "id">): Glance | undefined {
  return useQuery({ ...overviewQuery, select: (glances) => glances[sandbox.id] }).data;
}

/** Shows a sandbox as the manager has just answered it, ahead of its event. */
export function putSandbox(sandbox: Sandbox): void {
  queryClient.setQueryData(sandboxesQuery.queryKey, (list = []) =>
    list.some((old) => old.id === sandbox.id)
      ? list.map((old) => (old.id === sandbox.id && old.version <= sandbox.version ? sandbox : old))
      : [...list, sandbox],
  );
  // An answer that is under way is older.
  void queryClient.invalidateQueries(sandboxesQuery);
}
