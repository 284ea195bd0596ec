import { queryOptions } from "@tanstack/react-query";
import { api, body } from "../data/session";

/** Measuring walks folders, so the sidebar asks seldom. */
export const diskQuery = queryOptions({
  queryKey: ["disk"],
  queryFn: () => body(api().GET("/v1/disk")),
  staleTime: 60_000,
  refetchInterval: 60_000,
});
