import { memo, useEffect, useMemo, useState } from "react";
import { Diff, type RenderToken, type ViewType } from "react-diff-view";
import { useLanguage } from "../files/code/languages";
import { renderSpan } from "../files/code/Spans";
import { Button, onFirstClick } from "../kit/Button";
import { count, visible } from "../kit/format";
import type { Hunk } from "./patch";
import { type Piece, piecesOf } from "./pieces";

/** As in changes.css. */
export const lineHeight = 20;
const gapHeight = 24;
const barHeight = 30;
const firstRows = 60;

const renderToken: RenderToken = (token, _, i) => renderSpan(token.span, i);

const Lines = memo(({ piece, view, language }: { piece: Piece; view: ViewType; language: string | undefined }) => (
  <Diff
    diffType="modify"
    viewType={view}
    hunks={[piece.hunk]}
    tokens={piece.tokens(language)}
    renderToken={renderToken}
    optimizeSelection
  />
));

/** What lets a file be reviewed by hunk. */
export interface HunkControls {
  /** The place of the one that the keys act on. */
  selected: number | undefined;
  busy: boolean;
  act(action: "apply" | "discard", hunk: number): void;
}

interface HunksProps {
  path: string;
  hunks: Hunk[];
  view: ViewType;
  controls?: HunkControls;
}

/** The lines of one file's diff. A long one is drawn over several frames, into room that is kept for it. */
export function Hunks({ path, hunks, view, controls }: HunksProps) {
  const language = useLanguage(path);
  const cut = useMemo(() => piecesOf(hunks, view), [hunks, view]);
  const [budget, setBudget] = useState(firstRows);
  let rows = 0;
  const parts = cut.map((pieces) => {
    const drawn = pieces.filter((piece) => {
      rows += piece.rows;
      return rows - piece.rows < budget;
    });
    const room = pieces.slice(drawn.length).reduce((sum, piece) => sum + piece.rows * lineHeight, 0);
    return { drawn, room, skipped: pieces[0]?.skipped ?? 0 };
  });
  const unfinished = parts.some(({ room }) => room > 0);
  useEffect(() => {
    if (unfinished) {
      const frame = requestAnimationFrame(() => setBudget(budget + firstRows));
      return () => cancelAnimationFrame(frame);
    }
  }, [unfinished, budget]);
  const last = hunks.at(-1);
  const digits = String(last ? Math.max(last.oldStart + last.oldLines, last.newStart + last.newLines) : 0).length;
  return (
    <div className="code changes-lines" data-digits={digits > 4 ? "many" : "few"}>
      {parts.map(({ drawn, room, skipped }, at) => {
        const gap = skipped > 0 && count(skipped, "unchanged line");
        const above = controls ? barHeight : gap ? gapHeight : 0;
        return (
          <div
            // biome-ignore lint/suspicious/noArrayIndexKey: a hunk has no identity but its place
            key={at}
            className={controls && "changes-hunk"}
            aria-current={controls?.selected === at || undefined}
            style={{ paddingBottom: room + (drawn.length > 0 ? 0 : above) }}
          >
            {drawn.length > 0 &&
              (controls ? (
                <Bar {...{ path, at, gap, controls }} of={hunks.length} />
              ) : (
                gap && <p className="changes-gap">{gap}</p>
              ))}
            {drawn.map((piece, i) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: the pieces have no identity but their place
              <Lines key={i} piece={piece} view={view} language={language} />
            ))}
          </div>
        );
      })}
    </div>
  );
}

interface BarProps {
  path: string;
  at: number;
  of: number;
  gap: string | false;
  controls: HunkControls;
}

function Bar({ path, at, of, gap, controls: { selected, busy, act } }: BarProps) {
  const button = (action: "apply" | "discard", label: string) => (
    <Button
      variant="quiet"
      aria-label={`${label} hunk ${at + 1} of ${visible(path)}`}
      disabled={busy}
      onClick={onFirstClick(() => act(action, at))}
    >
      {label} hunk {selected === at && <kbd aria-hidden>{label[0]}</kbd>}
    </Button>
  );
  return (
    <div className="changes-gap changes-hunk-bar">
      <span className="grow clip">
        Hunk {at + 1} of {of}
        {gap && ` · after ${gap}`}
      </span>
      {button("discard", "Discard")}
      {button("apply", "Apply")}
    </div>
  );
}
