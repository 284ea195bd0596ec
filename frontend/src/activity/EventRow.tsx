import type { Schemas } from "@draftbox/sdk";
import { Box, Dot, FileCheck, FileX, type LucideIcon, Play, SlidersHorizontal, Square } from "lucide-react";
import { count } from "../kit/format";
import { Literal } from "../kit/Text";
import { Line } from "./Line";

type Event = Schemas["Event"];

const changes = (event: Event) => count(event.count ?? 0, "change");

/** How each type of event reads. */
const kinds: Record<string, { icon: LucideIcon; title(event: Event): string }> = {
  "sandbox.created": { icon: Box, title: () => "Sandbox created" },
  "sandbox.started": { icon: Play, title: () => "Sandbox started" },
  "sandbox.stopped": { icon: Square, title: () => "Sandbox stopped" },
  "sandbox.updated": {
    icon: SlidersHorizontal,
    title: ({ detail = "settings changed" }) => detail.replace(/^./, (letter) => letter.toUpperCase()),
  },
  "draft.applied": { icon: FileCheck, title: (event) => `Applied ${changes(event)} to the project` },
  "draft.discarded": { icon: FileX, title: (event) => `Discarded ${changes(event)}` },
};

/** A newer manager may tell of more. */
const otherKind = {
  icon: Dot,
  title: ({ type }: Event) => type.replace(/[._]/g, " ").replace(/^./, (letter) => letter.toUpperCase()),
};

export function EventRow({ event }: { event: Event }) {
  const { icon, title } = kinds[event.type] ?? otherKind;
  const { paths = [], count: total = 0 } = event;
  return (
    <li className="activity-entry">
      <div className="activity-line">
        <Line time={event.time} icon={icon}>
          <span className="clip">{title(event)}</span>
        </Line>
      </div>
      {paths.length > 0 && (
        <p className="activity-beneath activity-paths soft">
          {paths.map((path) => (
            <code key={path}>
              <Literal text={path} />
            </code>
          ))}
          {total > paths.length && <span>and {(total - paths.length).toLocaleString()} more</span>}
        </p>
      )}
    </li>
  );
}
