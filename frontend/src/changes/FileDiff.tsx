import { FileSearch, Undo2 } from "lucide-react";
import { memo } from "react";
import { Resolver } from "../conflicts/Resolver";
import { pathRoute } from "../files/paths";
import { Button, IconButton, onFirstClick } from "../kit/Button";
import { visible } from "../kit/format";
import { navigate } from "../routes";
import type { Actions } from "./actions";
import type { FileProps } from "./browse";
import { FileBody } from "./FileBody";
import { FileHeader } from "./FileHeader";
import type { HunkControls } from "./Hunks";
import { Notes } from "./Notes";

interface FileDiffProps extends FileProps {
  name: string;
  live: boolean;
  review: string | undefined;
  actions: Actions;
  busy: boolean;
  /** Its conflict has an answer. */
  resolved: boolean;
  /** The hunk that the keys act on. A file that cannot be divided counts as one. */
  selected: number | undefined;
}

/** One changed path of a draft, with what can be done to it. */
export const FileDiff = memo((props: FileDiffProps) => {
  const { name, live, review, actions, busy, resolved, selected, collapsed, onToggle, ...body } = props;
  const { change, source } = body;
  const { path, conflict, flags } = change;
  const label = visible(path);
  const controls: HunkControls = {
    selected,
    busy,
    act: (action, hunk) => actions.hunk(action, change, hunk),
  };
  const badges = (
    <>
      {conflict && <span className={resolved ? "badge ok" : "badge warn"}>{resolved ? "Resolved" : "Conflict"}</span>}
      {flags?.[0] && <span className="badge warn">Flagged</span>}
    </>
  );
  return (
    <article aria-label={label} data-selected={selected !== undefined}>
      <FileHeader {...{ change, collapsed, onToggle, badges }}>
        {change.status !== "D" && (
          <IconButton
            icon={FileSearch}
            label={`Show ${label} in Files`}
            title="Show in Files"
            onClick={() => navigate(pathRoute(name, "files", path))}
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
          disabled={busy || (!!conflict && !resolved)}
          onClick={onFirstClick(() => actions.apply([change]))}
        >
          Apply
        </Button>
      </FileHeader>
      {!collapsed && (
        <>
          <Notes change={change} sandbox={name} />
          {conflict && (
            <Resolver
              id={source.id}
              review={review}
              change={change}
              onKeep={live ? () => actions.discard([change]) : undefined}
            />
          )}
          {conflict && (
            <h3 className="changes-gap changes-caption">
              {live ? "From your version to the draft's" : "What the draft changed"}
            </h3>
          )}
          <FileBody {...body} controls={controls} />
        </>
      )}
    </article>
  );
});
