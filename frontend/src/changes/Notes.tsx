import { Flag, GitMerge, LockKeyhole, type LucideIcon, Users } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Prose } from "../kit/Text";
import { sandboxRoute } from "../routes";
import type { Change } from "./list";

function Note({ icon: Icon, tone = "soft", children }: { icon: LucideIcon; tone?: string; children: ReactNode }) {
  return (
    <li className={tone}>
      <Icon aria-hidden />
      <span className="grow wrap">{children}</span>
    </li>
  );
}

/** What a change's lines do not tell. With a sandbox's name, its overlaps lead to the two side by side. */
export function Notes({ change, sandbox }: { change: Change; sandbox?: string }) {
  const { flags, also_in: others, merges, conflict, modes } = change;
  const merging = merges && !conflict;
  if (!flags?.length && !others?.length && !merging && !modes) {
    return null;
  }
  return (
    <ul className="changes-notes">
      {flags?.map(({ code, message }) => (
        <Note key={code + message} icon={Flag} tone="warn">
          <Prose text={`${message}.`} />
        </Note>
      ))}
      {merging && <Note icon={GitMerge}>You changed this file too. Apply merges the two.</Note>}
      {sandbox && others?.[0] && (
        <Note icon={Users}>
          Also changed in{" "}
          {others.map((name, i) => (
            <Fragment key={name}>
              {i > 0 && ", "}
              <a href={`#${sandboxRoute(sandbox, "snapshots", { with: name })}`}>{name}</a>
            </Fragment>
          ))}
          .
        </Note>
      )}
      {modes && <Note icon={LockKeyhole}>Permissions go from {modes.replace(" ", " to ")}.</Note>}
    </ul>
  );
}
