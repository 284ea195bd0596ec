// Where a diff comes from: a draft as one review pinned it, or two states that are compared.
import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { pathOf, queryClient, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";

export type Changes = Schemas["Changes"];

export interface Source {
  /** With a change's revision, it names a diff. A draft keeps it from one review to the next. */
  id: string;
  count(paths: string[]): Promise<Schemas["Change"][]>;
  diff(paths: string[]): Promise<{ response: Response }>;
  content?(path: string, side: "before" | "after", signal: AbortSignal): Promise<{ response: Response }>;
  /** The line that prints a path's diff in a terminal. */
  command?(path: string): string;
}

export function fetchChanges(
  id: string,
  query?: { review?: string; path?: string[]; lines?: boolean },
): Promise<Changes> {
  return body(api().GET("/v1/sandboxes/{name}/changes", { params: { path: pathOf({ id }), query } }));
}

const took = new Map<string, number>();

export function watched<List>(id: string, kind: string, list: () => Promise<List>) {
  return queryOptions({
    queryKey: ["sandbox", id, kind],
    queryFn: () => {
      const start = performance.now();
      return list().finally(() => took.set(id, performance.now() - start));
    },
    // Watching takes at most a fifth of the manager's time.
    refetchInterval: () => Math.max(2000, Math.ceil((4 * (took.get(id) ?? 0)) / 1000) * 1000),
  });
}

/** The draft as it is now. */
export function changesQuery({ id }: Pick<Sandbox, "id">) {
  return watched(id, "changes", () => fetchChanges(id));
}

/** Shows what an action has done to a draft, ahead of its event. */
export function relist(id: string): Promise<void> {
  void queryClient.invalidateQueries({ queryKey: ["overview"] });
  return queryClient.invalidateQueries({ queryKey: ["sandbox", id] });
}
