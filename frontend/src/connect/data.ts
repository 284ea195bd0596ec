import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { findProject } from "../create/projects";
import { api, body } from "../data/session";

export type McpClient = Schemas["MCPClient"];

/** The clients, as an install would find them for the project that was typed. */
export const clientsQuery = (typed: string) =>
  queryOptions({
    queryKey: ["mcp-clients", typed],
    async queryFn({ signal }) {
      const project = await findProject(typed, signal);
      return { project, clients: await body(api().GET("/v1/mcp/clients", { params: { query: { project } }, signal })) };
    },
    retry: false,
  });
