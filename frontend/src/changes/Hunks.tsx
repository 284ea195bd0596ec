import { memo, useEffect, useMemo, useState } from "react";
import { Diff, type RenderToken, type ViewType } from "react-diff-view";
import { useLanguage } from "../files/code/languages";
import { renderSpan } from "../files/code/Spans";
import { count } from "../kit/format";
import type { Hunk } from "./patch";
import { type Piece, piecesOf } from "./pieces";

/** As in changes.css. */
export const lineHeight = 20;
const gapHeight = 24;
const firstRows = 60;

const renderToken: RenderToken = (token, _, i) => renderSpan(token.span, i);

const Lines = memo(({ piece, view, language }: { piece: Piece; view: ViewType; language: string | undefined }) => (
  <>
    {piece.skipped > 0 && <p className="changes-gap">{count(piece.skipped, "unchanged line")}</p>}
    <Diff
      diffType="modify"
      viewType={view}
      hunks={[piece.hunk]}
      tokens={piece.tokens(language)}
      renderToken={renderToken}
      optimizeSelection
    />
  </>
));

/** The lines of one file's diff. A long one is drawn over several frames, into room that is kept for it. */
export function Hunks({ path, hunks, view }: { path: string; hunks: Hunk[]; view: ViewType }) {
  const language = useLanguage(path);
  const pieces = useMemo(() => piecesOf(hunks, view), [hunks, view]);
  const [budget, setBudget] = useState(firstRows);
  let rows = 0;
  const drawn = pieces.filter((piece) => {
    rows += piece.rows;
    return rows - piece.rows < budget;
  });
  const room = pieces
    .slice(drawn.length)
    .reduce((sum, piece) => sum + piece.rows * lineHeight + (piece.skipped && gapHeight), 0);
  useEffect(() => {
    if (room > 0) {
      const frame = requestAnimationFrame(() => setBudget(budget + firstRows));
      return () => cancelAnimationFrame(frame);
    }
  }, [room, budget]);
  const last = hunks.at(-1);
  const digits = String(last ? Math.max(last.oldStart + last.oldLines, last.newStart + last.newLines) : 0).length;
  return (
    <div className="code changes-lines" data-digits={digits > 4 ? "many" : "few"} style={{ paddingBottom: room }}>
      {drawn.map((piece, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the pieces have no identity but their place
        <Lines key={i} piece={piece} view={view} language={language} />
      ))}
    </div>
  );
}
