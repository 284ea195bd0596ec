// A sandbox's tabs and splits, as plain data.

export interface Pane {
  run: string;
  title: string;
  /** `own` is a shell that was started here. A `found` run got a tab by itself, and has not been looked at. */
  origin: "own" | "watched" | "found";
}

export interface Split {
  id: string;
  direction: "right" | "down";
  /** The first part's, in percent. */
  share: number;
  parts: [Part, Part];
}

export type Part = Pane | Split;

export interface Layout {
  tabs: Part[];
  /** The run whose pane has the keys. Its tab is the one shown. */
  current: string;
  /** Live runs whose tabs were closed. */
  hidden: string[];
}

export function panesOf(...parts: Part[]): Pane[] {
  return parts.flatMap((part) => ("run" in part ? part : panesOf(...part.parts)));
}

export function tabOf(layout: Layout, run = layout.current): Part | undefined {
  return layout.tabs.find((tab) => panesOf(tab).some((pane) => pane.run === run));
}

/** Changes every part, from the panes up. A split that loses one part becomes the other. */
function rewrite(layout: Layout, change: (part: Part) => Part | undefined): Layout {
  const visit = (part: Part): Part | undefined => {
    if ("run" in part) {
      return change(part);
    }
    const [first, second] = part.parts.map(visit);
    return first && second ? change({ ...part, parts: [first, second] }) : (first ?? second);
  };
  return { ...layout, tabs: layout.tabs.flatMap((tab) => visit(tab) ?? []) };
}

function replace(layout: Layout, run: string, next: (pane: Pane) => Part | undefined): Layout {
  return rewrite(layout, (part) => ("run" in part && part.run === run ? next(part) : part));
}

export function select(layout: Layout, run: string): Layout {
  const seen = replace(layout, run, (pane) => (pane.origin === "found" ? { ...pane, origin: "watched" } : pane));
  return { ...seen, current: run };
}

export function setShare(layout: Layout, id: string, share: number): Layout {
  return rewrite(layout, (part) => ("id" in part && part.id === id ? { ...part, share } : part));
}

/** Where a pane goes: beside another or in its stead. Without one it gets a tab. */
export interface Place {
  run: string;
  how: Split["direction"] | "instead";
}

export function add(layout: Layout, pane: Pane, place?: Place): Layout {
  const rest = { ...replace(layout, pane.run, () => undefined), hidden: layout.hidden.filter((id) => id !== pane.run) };
  if (!place || !tabOf(rest, place.run)) {
    return select({ ...rest, tabs: [...rest.tabs, pane] }, pane.run);
  }
  const { run, how } = place;
  const join = (old: Pane): Part =>
    how === "instead" ? pane : { id: `split-${pane.run}`, direction: how, share: 50, parts: [old, pane] };
  return select(replace(rest, run, join), pane.run);
}

/** The keys pass to a neighbour, in the same tab if it has one. */
export function remove(layout: Layout, run: string): Layout {
  const rest = replace(layout, run, () => undefined);
  const tab = tabOf(layout, run);
  if (!tab || run !== layout.current) {
    return rest;
  }
  const near = "run" in tab ? panesOf(...layout.tabs) : panesOf(tab);
  const at = near.findIndex((pane) => pane.run === run);
  return select(rest, (near[at - 1] ?? near[at + 1])?.run ?? "");
}

/** Gives a tab to each of `found` that has none, and forgets ended runs that nobody looked at. */
export function reconcile(layout: Layout, live: string[], found: Pane[]): Layout {
  const next = rewrite(layout, (part) =>
    "run" in part && part.origin === "found" && !live.includes(part.run) ? undefined : part,
  );
  next.tabs.push(...found.filter(({ run }) => !tabOf(next, run) && !next.hidden.includes(run)));
  next.hidden = next.hidden.filter((run) => live.includes(run));
  return withCurrent(next);
}

export function keepOnly(layout: Layout, keeps: (pane: Pane) => boolean): Layout {
  return withCurrent(rewrite(layout, (part) => ("run" in part && !keeps(part) ? undefined : part)));
}

function withCurrent(layout: Layout): Layout {
  return tabOf(layout) ? layout : select(layout, panesOf(...layout.tabs)[0]?.run ?? "");
}

export function nextShellTitle(layout: Layout): string {
  const taken = new Set(panesOf(...layout.tabs).map(({ title }) => title));
  let number = 1;
  while (taken.has(`Shell ${number}`)) {
    number++;
  }
  return `Shell ${number}`;
}

function fields(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? { ...value } : {};
}

function isPart(value: unknown): value is Part {
  const { run, title, origin, id, direction, share, parts } = fields(value);
  if (run !== undefined) {
    return [run, title, origin].every((field) => typeof field === "string");
  }
  const split = typeof id === "string" && typeof direction === "string" && typeof share === "number";
  return split && Array.isArray(parts) && parts.length === 2 && parts.every(isPart);
}

/** Keeps what makes sense of a remembered layout. */
export function parseLayout(value: unknown): Layout {
  const { tabs, current, hidden } = fields(value);
  return {
    tabs: Array.isArray(tabs) ? tabs.filter(isPart) : [],
    current: typeof current === "string" ? current : "",
    hidden: Array.isArray(hidden) ? hidden.filter((run) => typeof run === "string") : [],
  };
}
