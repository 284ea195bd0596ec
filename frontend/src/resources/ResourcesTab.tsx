import type { Sandbox } from "../data/queries";

export function ResourcesTab(_: { sandbox: Sandbox }) {
  return null;
}
