// Reads the manager's patches. The viewer's own parser knows neither quoted names nor which line lacks its newline.
import type { ChangeData, HunkData } from "react-diff-view";
import { decodeByteString } from "../files/bytes";

export type Line = ChangeData & { ending: "LF" | "CRLF" | "none" };
export type Hunk = Omit<HunkData, "changes"> & { changes: Line[] };

export interface Patch {
  /** Git's modes, where the patch names them. */
  oldMode?: string;
  newMode?: string;
  binary: boolean;
  hunks: Hunk[];
}

const letters: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, '"': 34, "\\": 92 };

/** The path in `a/PATH b/PATH`. There are no renames, so the halves are equally long. */
function pathOf(names: string): string {
  const name = names.slice(0, (names.length - 1) / 2);
  if (!name.startsWith('"')) {
    return name.slice(2);
  }
  const byte = (_: string, code: string) => String.fromCharCode(letters[code] ?? Number.parseInt(code, 8));
  return decodeByteString(name.slice(3, -1).replace(/\\([0-7]{3}|.)/g, byte));
}

/** Parses a patch by path. A file that becomes a link, or the reverse, has two sections, which are joined. */
export function parsePatch(text: string): Map<string, Patch> {
  const patches = new Map<string, Patch>();
  let patch: Patch = { binary: false, hunks: [] };
  let hunk: Hunk | undefined;
  for (const line of text.split("\n")) {
    if (line.startsWith("diff --git ")) {
      const path = pathOf(line.slice("diff --git ".length));
      patch = patches.get(path) ?? { binary: false, hunks: [] };
      patches.set(path, patch);
      hunk = undefined;
    } else if (line.startsWith("@@ -")) {
      const [, oldStart, newStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
      const starts = { oldStart: Number(oldStart), newStart: Number(newStart) };
      hunk = { content: line, ...starts, oldLines: 0, newLines: 0, changes: [] };
      patch.hunks.push(hunk);
    } else if (hunk) {
      addLine(hunk, line);
    } else {
      patch.binary ||= line === "GIT binary patch";
      const both = /^index \S+ (\d+)$/.exec(line)?.[1];
      patch.oldMode ??= both ?? /^(?:old|deleted file) mode (\d+)$/.exec(line)?.[1];
      patch.newMode ??= both ?? /^new (?:file )?mode (\d+)$/.exec(line)?.[1];
    }
  }
  return patches;
}

function addLine(hunk: Hunk, line: string): void {
  const crlf = line.endsWith("\r");
  const text = { content: line.slice(1, crlf ? -1 : undefined), ending: crlf ? "CRLF" : "LF" } as const;
  const last = hunk.changes.at(-1);
  if (line[0] === "+") {
    hunk.changes.push({ ...text, type: "insert", isInsert: true, lineNumber: hunk.newStart + hunk.newLines++ });
  } else if (line[0] === "-") {
    hunk.changes.push({ ...text, type: "delete", isDelete: true, lineNumber: hunk.oldStart + hunk.oldLines++ });
  } else if (line[0] === " ") {
    const numbers = { oldLineNumber: hunk.oldStart + hunk.oldLines++, newLineNumber: hunk.newStart + hunk.newLines++ };
    hunk.changes.push({ ...text, type: "normal", isNormal: true, ...numbers });
  } else if (line[0] === "\\" && last) {
    last.content += last.ending === "CRLF" ? "\r" : "";
    last.ending = "none";
  }
}
