import type { Schemas } from "@draftbox/sdk";

/** The names of the tokens that a person's own windows sign in with. */
const ownWindows = ["app", "browser"];

/** Names whoever made a sandbox or a run. It is "" where that was not recorded. */
export function makerOf(id: string | undefined, holder: Schemas["Holder"] | undefined): string {
  if (!holder) {
    return id === "owner" ? "you" : "";
  }
  const { role, name = "" } = holder;
  if (role === "owner") {
    return ownWindows.includes(name) ? "you" : name || "an unnamed owner";
  }
  // With its role, so that no name can pass for the user.
  return name ? `${role} ${name}` : `an unnamed ${role}`;
}

/** Names an agent, and nobody else, for places where the user goes without saying. */
export function agentOf(holder: Schemas["Holder"] | undefined): string {
  return holder?.role === "agent" ? makerOf(undefined, holder) : "";
}
