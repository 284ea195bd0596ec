// Decides which paths an apply names, so that it writes only what was listed.
import { parentsOf } from "../files/paths";
import type { Change } from "./list";
import { keyOf } from "./tree";

/**
 * The paths that apply the chosen changes and no others. A deleted folder is listed only by what it held,
 * so a folder is named in their place where all its changes are chosen deletions.
 */
export function pathsToApply(chosen: Change[], all: Change[]): string[] {
  const deletions = new Set(chosen.filter(({ status }) => status === "D").map(keyOf));
  const others = all.filter((change) => !deletions.has(keyOf(change)));
  const mixed = new Set(others.flatMap(({ path }) => [...parentsOf(path), path]));
  const nameFor = ({ status, path }: Change) =>
    (status === "D" && parentsOf(path).find((folder) => !mixed.has(folder))) || path;
  return [...new Set(chosen.map(nameFor))];
}

/** The changes at and beneath paths. */
export function beneath(paths: string[], changes: Change[]): Change[] {
  const named = new Set(paths);
  return changes.filter(({ path }) => named.has(path) || parentsOf(path).some((folder) => named.has(folder)));
}
