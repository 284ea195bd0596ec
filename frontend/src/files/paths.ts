import { encodeText } from "@draftbox/sdk";
import { quote } from "../kit/format";
import { sandboxRoute, useRoute } from "../routes";
import { decodeByteString } from "./bytes";

/** The route of a path. URLSearchParams would spoil a name that is not UTF-8. */
export function pathRoute(sandbox: string, tab: "changes" | "files", path: string): string {
  return sandboxRoute(sandbox, tab) + (path && `?path=${encodeText(path)}`);
}

export function pathInRoute(hash: string): string {
  const escaped = /[?&]path=([^&]*)/.exec(hash)?.[1] ?? "";
  return decodeByteString(
    escaped.replaceAll("+", " ").replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
  );
}

export function useRoutePath(): string {
  useRoute();
  return pathInRoute(location.hash);
}

/** The folders above a relative path, outermost first. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** Follows steps from the draft's root. The result is relative inside the draft, and absolute outside it. */
export function resolvePath(root: string, ...steps: string[]): string {
  let names: string[] = [];
  for (const step of [root, ...steps]) {
    names = step.startsWith("/") ? [] : names;
    for (const name of step.split("/")) {
      if (name === "..") {
        names.pop();
      } else if (name !== "" && name !== ".") {
        names.push(name);
      }
    }
  }
  const path = `/${names.join("/")}`;
  return isWithin(path, root) ? path.slice(root.length + 1) : path;
}

/** A path as one word of a shell's command, with nothing in it that a terminal would act on. */
export function shellWord(path: string): string {
  if (!/[\p{C}\p{Zl}\p{Zp}]/u.test(path)) {
    return quote(path);
  }
  return `$'${encodeText(path).replaceAll("'", "%27").replaceAll("!", "%21").replaceAll("%", "\\x")}'`;
}
