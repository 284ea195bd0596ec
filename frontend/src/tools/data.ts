import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";

export type Server = Schemas["ToolServer"];

export const serversQuery = queryOptions({ queryKey: ["tools"], queryFn: () => body(api().GET("/v1/tools")) });

/** Its key starts with the list's, so the two are fetched again together. */
export const serverQuery = (name: string) =>
  queryOptions({
    queryKey: ["tools", name],
    queryFn: () => body(api().GET("/v1/tools/{name}", { params: { path: { name } } })),
  });

export const refreshServers = () => queryClient.invalidateQueries({ queryKey: serversQuery.queryKey });
