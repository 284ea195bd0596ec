import type { Sandbox } from "../data/queries";

export function ActivityTab(_: { sandbox: Sandbox }) {
  return null;
}
