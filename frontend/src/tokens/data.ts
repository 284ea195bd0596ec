import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { api, body } from "../data/session";

export type Token = Schemas["Token"];

export const tokensQuery = queryOptions({ queryKey: ["tokens"], queryFn: () => body(api().GET("/v1/tokens")) });

export const roles: Record<Token["role"], { title: string; may: string }> = {
  agent: { title: "Agent", may: "Makes sandboxes on its projects and works in them. It cannot apply." },
  viewer: { title: "Viewer", may: "Reads sandboxes, their output and their drafts. It changes nothing." },
  owner: { title: "Owner", may: "Does all that you can, such as writing to your files and issuing tokens." },
};

const holders = new Map([
  ["browser", "Browser"],
  ["app", "Draftbox app"],
]);

/** What holds a token that is a sign-in. The manager and the app give those these names, and an end. */
export function signInOf({ name, role, expires_at }: Token): string | undefined {
  return role === "owner" && expires_at ? holders.get(name) : undefined;
}
