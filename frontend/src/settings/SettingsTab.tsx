import type { Sandbox } from "../data/queries";

export function SettingsTab(_: { sandbox: Sandbox }) {
  return null;
}
