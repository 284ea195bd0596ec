// The UI's places. They live in the URL's fragment, so the manager serves one page.
import { useSyncExternalStore } from "react";

export const tabs = [
  "terminals",
  "changes",
  "files",
  "snapshots",
  "resources",
  "activity",
  "network",
  "settings",
] as const;
export type Tab = (typeof tabs)[number];

export function sandboxRoute(name: string, tab?: Tab, query?: Record<string, string>): string {
  const search = query ? `?${new URLSearchParams(query)}` : "";
  return `/sandboxes/${encodeURIComponent(name)}${tab ? `/${tab}` : ""}${search}`;
}

export function navigate(route: string, { replace = false } = {}): void {
  if (route.startsWith("/")) {
    history[replace ? "replaceState" : "pushState"](null, "", `#${route}`);
    dispatchEvent(new Event("hashchange"));
  }
}

interface Route {
  /** The path's parts, as in ["sandboxes", "work", "changes"]. */
  parts: string[];
  query: URLSearchParams;
}

export function parseRoute(hash: string): Route {
  const [, path = "", search = ""] = /^#(\/[^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { parts: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(search) };
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

let last = { hash: "", route: parseRoute("") };
const readers = new Set<() => void>();

function read(): void {
  if (last.hash !== location.hash) {
    last = { hash: location.hash, route: parseRoute(location.hash) };
  }
}

// All readers move at once. A page that saw the next route before the shell did would take it for its own, and redirect.
function move(): void {
  read();
  for (const changed of readers) {
    changed();
  }
}

function current(): Route {
  readers.size === 0 && read();
  return last.route;
}

function subscribe(changed: () => void): () => void {
  readers.size === 0 && read();
  readers.add(changed);
  addEventListener("hashchange", move);
  return () => readers.delete(changed);
}

export function useRoute(): Route {
  return useSyncExternalStore(subscribe, current);
}
