import type { Sandbox } from "../data/queries";

export function TerminalsTab(_: { sandbox: Sandbox; active: boolean }) {
  return null;
}
