import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { doctorQuery, queryClient } from "../data/queries";
import { api, body } from "../data/session";

export type Secret = Schemas["Secret"];

export const secretsQuery = queryOptions({ queryKey: ["secrets"], queryFn: () => body(api().GET("/v1/secrets")) });

/** Its key starts with the list's, so the two are fetched again together. */
export const keyQuery = queryOptions({
  queryKey: ["secrets", "key"],
  queryFn: () => body(api().GET("/v1/secret-key")),
});

export const refreshSecrets = () => queryClient.invalidateQueries({ queryKey: secretsQuery.queryKey });

/** The doctor checks the key, and an agent's keys depend on it. */
export function refreshKey(): Promise<void> {
  void queryClient.invalidateQueries(doctorQuery);
  void queryClient.invalidateQueries({ queryKey: ["presets"] });
  return refreshSecrets();
}

export async function setSecret(name: string, secret: Schemas["SetSecret"]): Promise<void> {
  await api().PUT("/v1/secrets/{name}", { params: { path: { name } }, body: secret });
  await refreshSecrets();
}
