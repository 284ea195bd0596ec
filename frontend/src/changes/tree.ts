import type { Change } from "./list";

/** A path is listed twice where a file and a folder take each other's place. */
export const keyOf = ({ kind, path }: Change) => `${kind === "folder" ? "folder" : "file"}:${path}`;

export interface Row {
  key: string;
  path: string;
  /** Several names, for folders that hold only one another. */
  name: string;
  depth: number;
  /** A folder that holds changes has none. */
  change?: Change;
}

/** Sorts by name, with folders first at each level. */
export function inTreeOrder(changes: Change[]): Change[] {
  const rank = ({ path }: Change) =>
    path
      .split("/")
      .map((name, i, names) => `${i < names.length - 1 ? 0 : 1}${name.toLowerCase()}\0${name}`)
      .join("\0");
  return changes
    .map((change) => ({ change, rank: rank(change) }))
    .sort((a, b) => Number(a.rank > b.rank) - Number(a.rank < b.rank))
    .map(({ change }) => change);
}

/** The rows of changes that are in the tree's order, less those in closed folders. */
export function rowsOf(changes: Change[], closed: ReadonlySet<string>): Row[] {
  const rows: Row[] = [];
  const add = (from: number, to: number, prefix: number, depth: number) => {
    for (let at = from; at < to; ) {
      const change = changes[at] as Change;
      let slash = change.path.indexOf("/", prefix);
      if (slash < 0) {
        rows.push({ key: keyOf(change), path: change.path, name: change.path.slice(prefix), depth, change });
        at++;
        continue;
      }
      const holds = (i: number, until: number) => changes[i]?.path.startsWith(change.path.slice(0, until + 1));
      let end = at;
      while (end < to && holds(end, slash)) {
        end++;
      }
      for (let next = slash; next >= 0 && holds(end - 1, next); next = change.path.indexOf("/", next + 1)) {
        slash = next;
      }
      const path = change.path.slice(0, slash);
      rows.push({ key: `parent:${path}`, path, name: path.slice(prefix), depth });
      if (!closed.has(path)) {
        add(at, end, slash + 1, depth + 1);
      }
      at = end;
    }
  };
  add(0, changes.length, 0, 0);
  return rows;
}

export function toggled<T>(set: ReadonlySet<T>, member: T): Set<T> {
  const next = new Set(set);
  return next.delete(member) ? next : next.add(member);
}
