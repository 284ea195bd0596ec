import { useQuery } from "@tanstack/react-query";
import type { Source } from "../changes/source";
import { api, body } from "../data/session";

let asked = 0;

/** Compares two states, each `SANDBOX[@SNAPSHOT]`. It holds still until it is asked for again. */
export function useComparison(from: string, to: string, enabled = true) {
  return useQuery({
    queryKey: ["comparison", from, to],
    queryFn: async () => {
      const list = (more?: { path: string[]; lines: boolean }) =>
        body(api().GET("/v1/comparisons", { params: { query: { from, to, ...more } } }));
      const source: Source = {
        id: `comparison-${++asked}`,
        count: async (path) => (await list({ path, lines: true })).changes,
        diff: (path) => api().GET("/v1/comparisons/diff", { params: { query: { from, to, path } }, parseAs: "stream" }),
      };
      return { source, changes: (await list()).changes };
    },
    enabled,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    structuralSharing: false,
  });
}
