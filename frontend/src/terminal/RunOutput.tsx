import type { Schemas } from "@draftbox/sdk";

export function RunOutput(_: { run: Schemas["Run"] }) {
  return null;
}
