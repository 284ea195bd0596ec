import { ChevronDown, ChevronRight, FileSearch, Undo2 } from "lucide-react";
import { memo } from "react";
import { nameOf, pathRoute } from "../files/paths";
import { Banner } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { visible } from "../kit/format";
import { Literal } from "../kit/Text";
import { navigate } from "../routes";
import { type Actions, onFirstClick } from "./actions";
import { type BodyProps, diffCommand, FileBody } from "./FileBody";
import type { Change } from "./list";
import { Counts, Status } from "./Marks";

export interface FileDiffProps extends BodyProps {
  actions: Actions;
  busy: boolean;
  collapsed: boolean;
  onToggle(change: Change): void;
}

/** One changed path: a header that sticks, and what changed. */
export const FileDiff = memo(({ actions, busy, collapsed, onToggle, ...body }: FileDiffProps) => {
  const { sandbox, change } = body;
  const { path, conflict } = change;
  const [label, name] = [visible(path), nameOf(path)];
  return (
    <article aria-label={label}>
      <header className="changes-file-header">
        <button type="button" className="row grow" aria-expanded={!collapsed} onClick={() => onToggle(change)}>
          {collapsed ? <ChevronRight aria-hidden /> : <ChevronDown aria-hidden />}
          <Status status={change.status} />
          <span className="changes-path" title={label}>
            <span className="clip soft">
              <Literal text={path.slice(0, -name.length)} />
            </span>
            <span className="clip">
              <Literal text={change.kind === "folder" ? `${name}/` : name} />
            </span>
          </span>
          {conflict && <span className="badge warn">Conflict</span>}
          <Counts {...change.lines} />
        </button>
        {change.status !== "D" && (
          <IconButton
            icon={FileSearch}
            label={`Show ${label} in Files`}
            title="Show in Files"
            onClick={() => navigate(pathRoute(sandbox.name, "files", path))}
          />
        )}
        <IconButton
          icon={Undo2}
          label={`Discard ${label}`}
          title="Discard"
          disabled={busy}
          onClick={() => actions.discard([change])}
        />
        <Button
          aria-label={`Apply ${label}`}
          disabled={busy || !!conflict}
          onClick={onFirstClick(() => actions.apply([change]))}
        >
          Apply
        </Button>
      </header>
      {!collapsed && conflict && (
        <Banner flush tone="warn" title={`This was ${conflict} since the sandbox was made`}>
          <p>Discard it to keep your version. To take the draft's instead, run this in the project's root:</p>
          <CommandLine text={`${diffCommand(sandbox.name, path)} | git apply`} />
        </Banner>
      )}
      {!collapsed && <FileBody {...body} />}
    </article>
  );
});
