import type { Sandbox } from "../data/queries";

export function ChangesTab(_: { sandbox: Sandbox }) {
  return null;
}
