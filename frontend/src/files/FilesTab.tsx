import type { Sandbox } from "../data/queries";

export function FilesTab(_: { sandbox: Sandbox }) {
  return null;
}
