import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";

export type Approval = Schemas["Approval"];
export type Grant = Schemas["Grant"];
export type Scope = Approval["scopes"][number];

/** Oldest first. */
export function approvalsQuery(state: "waiting" | "missed" | "all") {
  return queryOptions({
    queryKey: ["approvals", state],
    queryFn: () => body(api().GET("/v1/approvals", { params: { query: { state } } })),
  });
}

export const grantsQuery = queryOptions({ queryKey: ["grants"], queryFn: () => body(api().GET("/v1/grants")) });

/** Shows what an answer or a grant has changed, ahead of its event. */
export function refreshDecisions(): Promise<void> {
  return queryClient.invalidateQueries({
    predicate: ({ queryKey: [first, , third] }) => first === "approvals" || first === "grants" || third === "network",
  });
}

export function sendAnswer({ id }: Approval, answer: Schemas["Answer"]): Promise<Approval> {
  return body(api().POST("/v1/approvals/{id}", { params: { path: { id } }, body: answer }));
}

export function createGrant(grant: Schemas["CreateGrant"]): Promise<Grant> {
  return body(api().POST("/v1/grants", { body: grant })).finally(refreshDecisions);
}
