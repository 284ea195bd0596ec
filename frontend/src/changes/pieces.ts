// Cuts a hunk into pieces that can each be drawn within a frame, and colours them.
import type { HunkTokens, TokenNode, ViewType } from "react-diff-view";
import { highlight, type Span } from "../files/code/highlight";
import type { Hunk, Line } from "./patch";
import { editsOf, markRanges } from "./words";

const pieceLines = 60;

/** Gives each added line the deleted one whose place it takes. */
function pairsOf(lines: Line[]): Map<Line, Line> {
  const pairs = new Map<Line, Line>();
  let deleted: Line[] = [];
  let taken = 0;
  for (const line of lines) {
    const partner = deleted[taken++];
    if (line.type === "insert" && partner) {
      pairs.set(line, partner).set(partner, line);
    } else if (line.type === "delete") {
      deleted.push(line);
      taken = 0;
    } else {
      deleted = [];
    }
  }
  return pairs;
}

export interface Piece {
  hunk: Hunk;
  /** How many unchanged lines are left out above it. */
  skipped: number;
  rows: number;
  tokens(language: string | undefined): HunkTokens;
}

function cutHunk(hunk: Hunk, skipped: number, view: ViewType, mixedEndings: boolean): Piece[] {
  const pairs = pairsOf(hunk.changes);
  // The split view sets an added line beside a deleted one that comes just before it.
  const rows = hunk.changes.flatMap((line) => {
    const partner = view === "split" && pairs.get(line);
    return !partner ? [[line]] : line.type === "delete" ? [[line, partner]] : [];
  });
  // A comment or a string may span pieces, so each side is coloured whole.
  let colours: { language: string | undefined; spans: Map<Line, Span[]> } | undefined;
  const colour = (language: string | undefined) => {
    const sides = ["insert", "delete"].map((other) => hunk.changes.filter((line) => line.type !== other));
    const spans = sides.flatMap((side) => {
      const texts = side.map((line) => line.content);
      return highlight(texts, language).map((spans, i) => [side[i] as Line, spans] as const);
    });
    return { language, spans: new Map(spans) };
  };
  const tokensOf = (line: Line): TokenNode[] => {
    let spans = colours?.spans.get(line) ?? [];
    const partner = pairs.get(line);
    if (partner) {
      const edits =
        line.type === "delete" ? editsOf(line.content, partner.content)[0] : editsOf(partner.content, line.content)[1];
      spans = markRanges(spans, edits);
    }
    const note = line.ending === "none" ? "No newline at the end" : mixedEndings && line.ending === "CRLF" && "CRLF";
    return [...spans, ...(note ? [{ text: note, className: "code-note" }] : [])].map((span) => ({
      type: "span",
      span,
    }));
  };
  return Array.from({ length: Math.ceil(rows.length / pieceLines) }, (_, i) => {
    const own = rows.slice(i * pieceLines, (i + 1) * pieceLines);
    const changes = own.flat();
    const tokens = (language: string | undefined) => {
      colours = colours && colours.language === language ? colours : colour(language);
      const byNumber: HunkTokens = { old: [], new: [] };
      for (const line of changes) {
        if (line.type === "normal") {
          byNumber.old[line.oldLineNumber - 1] = byNumber.new[line.newLineNumber - 1] = tokensOf(line);
        } else {
          byNumber[line.type === "delete" ? "old" : "new"][line.lineNumber - 1] = tokensOf(line);
        }
      }
      return byNumber;
    };
    return { hunk: { ...hunk, changes }, skipped: i === 0 ? skipped : 0, rows: own.length, tokens };
  });
}

/** The pieces of each hunk. */
export function piecesOf(hunks: Hunk[], view: ViewType): Piece[][] {
  const has = (ending: Line["ending"]) => hunks.some((hunk) => hunk.changes.some((line) => line.ending === ending));
  const mixedEndings = has("LF") && has("CRLF");
  return hunks.map((hunk, i) => {
    const above = hunks[i - 1];
    return cutHunk(
      hunk,
      Math.max(hunk.oldStart - (above ? above.oldStart + above.oldLines : 1), 0),
      view,
      mixedEndings,
    );
  });
}
