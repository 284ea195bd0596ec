import type { Schemas } from "@draftbox/sdk";
import {
  Box,
  Camera,
  Dot,
  FileCheck,
  FileOutput,
  FileX,
  GitBranch,
  History,
  type LucideIcon,
  Play,
  RefreshCw,
  SlidersHorizontal,
  Square,
  Trash2,
  Undo2,
} from "lucide-react";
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
  "draft.undone": { icon: Undo2, title: (event) => `Took ${changes(event)} back out of the project` },
  "draft.synced": { icon: RefreshCw, title: () => "Synced the draft with the project" },
  "draft.branched": { icon: GitBranch, title: ({ detail = "" }) => `Applied the commits as branch ${detail}` },
  "draft.promoted": { icon: FileOutput, title: ({ count: n = 0 }) => `Promoted ${count(n, "file")}` },
  "snapshot.created": { icon: Camera, title: ({ detail = "" }) => `Took snapshot ${detail}` },
  "snapshot.restored": { icon: History, title: ({ detail = "" }) => `Restored snapshot ${detail}` },
  "snapshot.removed": { icon: Trash2, title: ({ detail = "" }) => `Deleted snapshot ${detail}` },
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
          <span className="clip">
            <Literal text={title(event)} />
          </span>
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
