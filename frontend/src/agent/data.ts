import type { Schemas } from "@draftbox/sdk";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { queryClient, type Sandbox, sandboxesQuery } from "../data/queries";
import { api, body } from "../data/session";
import { sandboxRoute } from "../routes";

export type Preset = Schemas["Preset"];
export type Agent = Schemas["CodingAgent"];

export const presetsQuery = queryOptions({ queryKey: ["presets"], queryFn: () => body(api().GET("/v1/presets")) });

export const statusNames: Record<Agent["status"], string> = {
  working: "Working",
  waiting: "Waiting",
  finished: "Finished",
};

export const statusTones: Record<Agent["status"], string> = { working: "ok", waiting: "warn", finished: "" };

/** The agent's title, or until that is known its preset's name. */
const titleIn = (presets: Preset[] | undefined, agent: Agent | undefined) =>
  presets?.find(({ name }) => name === agent?.preset)?.title ?? agent?.preset;

export function useTitle(agent: Agent | undefined): string {
  const { data } = useQuery({ ...presetsQuery, enabled: Boolean(agent), staleTime: 60_000 });
  return titleIn(data, agent) ?? "";
}

/** The title of the agent whose latest run this is, as far as the cache knows. */
export function titleOfRun(id: string): string | undefined {
  const agent = queryClient.getQueryData(sandboxesQuery.queryKey)?.find(({ agent }) => agent?.run === id)?.agent;
  return titleIn(queryClient.getQueryData(presetsQuery.queryKey), agent);
}

/** What a terminal of this page can show. */
export const terminalEnv = ["COLORTERM=truecolor"];

/** Leads to the agent's latest run, in a terminal tab. */
export const agentRoute = ({ name, agent }: Sandbox) =>
  sandboxRoute(name, "terminals", agent?.run ? { run: agent.run } : undefined);
