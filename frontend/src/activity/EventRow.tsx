import type { Schemas } from "@draftbox/sdk";
import {
  Ban,
  Blocks,
  Bot,
  Box,
  Camera,
  Check,
  Clock,
  Dot,
  FileCheck,
  FileOutput,
  FileX,
  GitBranch,
  Globe,
  History,
  Link,
  type LucideIcon,
  MessageCircleQuestion,
  Play,
  Radio,
  RefreshCw,
  ShieldMinus,
  ShieldPlus,
  SlidersHorizontal,
  Square,
  Trash2,
  Undo2,
  Wrench,
  X,
} from "lucide-react";
import { count } from "../kit/format";
import { Exact, Literal } from "../kit/Text";
import { CallRow } from "../tools/CallRow";
import { callOf } from "../tools/words";
import { Line } from "./Line";
import { agentOf } from "./makers";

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
  "agent.working": { icon: Bot, title: () => "The agent began to work" },
  "agent.waiting": { icon: Bot, title: () => "The agent waited for you" },
  "agent.finished": { icon: Bot, title: () => "The agent finished" },
  "setup.ended": { icon: Wrench, title: ({ detail }) => (detail === "failed" ? "Setup failed" : "Setup ended") },
};

/** These are followed by their detail, which is an action, a grant or an address. */
const actions: Record<string, { icon: LucideIcon; tone?: string; verb: string }> = {
  "approval.asked": { icon: MessageCircleQuestion, verb: "Asked about" },
  "approval.approved": { icon: Check, tone: "ok", verb: "Approved" },
  "approval.denied": { icon: X, tone: "bad", verb: "Denied" },
  "approval.missed": { icon: Clock, tone: "warn", verb: "Nobody answered about" },
  "grant.created": { icon: ShieldPlus, verb: "Granted" },
  "grant.revoked": { icon: ShieldMinus, verb: "Revoked" },
  "action.blocked": { icon: Ban, tone: "warn", verb: "Blocked" },
  "net.connected": { icon: Globe, verb: "Connected to" },
  "port.opened": { icon: Radio, verb: "Began to listen on port" },
  "port.forwarded": { icon: Link, verb: "Forwarded port" },
  "tool.invoked": { icon: Blocks, verb: "Called" },
  "setup.started": { icon: Wrench, verb: "Began setup" },
};

/** A newer manager may tell of more. */
const otherKind = {
  icon: Dot,
  title: ({ type }: Event) => type.replace(/[._]/g, " ").replace(/^./, (letter) => letter.toUpperCase()),
};

export function EventRow({ event }: { event: Event }) {
  const call = callOf(event);
  if (call) {
    return <CallRow time={event.time} call={call} />;
  }
  const { icon, title } = kinds[event.type] ?? otherKind;
  const action = actions[event.type];
  const agent = agentOf(event.as);
  const { paths = [], count: total = 0 } = event;
  return (
    <li className="activity-entry">
      <div className="activity-line">
        <Line time={event.time} icon={action?.icon ?? icon} tone={action?.tone}>
          <span className="clip">
            {action ? (
              <>
                {action.verb}{" "}
                <code>
                  <Exact text={event.detail ?? ""} most={300} />
                </code>
              </>
            ) : (
              <Literal text={title(event)} />
            )}
          </span>
          {agent && (
            <span className="activity-maker soft clip">
              <Literal text={`by ${agent}`} />
            </span>
          )}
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
