import { DraftboxError } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Change } from "../changes/list";
import { catchUp, endReview, reviewQuery } from "../changes/pin";
import { relist } from "../changes/source";
import { forgetAnswers, type Resolution, resolutionOf, useAnswers } from "../conflicts/answers";
import { Resolver } from "../conflicts/Resolver";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { count } from "../kit/format";
import { Literal } from "../kit/Text";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { restoreOffer } from "../snapshots/actions";
import { liveRuns, Stops } from "./runs";

const maxShown = 50;

const isFor = ({ path, revision }: Resolution, change: Change) => path === change.path && revision === change.revision;

export function SyncDialog({ sandbox, onClose }: { sandbox: Sandbox; onClose(): void }) {
  const { id, name } = sandbox;
  const runs = useQuery({ queryKey: ["sandbox", id, "to-stop"], queryFn: () => liveRuns(sandbox), gcTime: 0 });
  const [resolving, setResolving] = useState(false);
  const { data: list } = useQuery({ ...reviewQuery(sandbox), enabled: resolving });
  const conflicts = (resolving && list?.changes.filter(({ conflict }) => conflict)) || [];
  const answers = useAnswers(id);
  const resolutions = conflicts.flatMap((change) => resolutionOf(answers, change) ?? []);
  const open = conflicts.length - resolutions.length;

  const request = useRequest(async () => {
    const params = { path: pathOf(sandbox) };
    try {
      const result = await body(api().POST("/v1/sandboxes/{name}/sync", { params, body: { resolutions } }));
      const done = [
        result.merged.length > 0 && ` Merged ${count(result.merged.length, "file")}.`,
        result.rebased > 0 && ` Rebased ${count(result.rebased, "commit")}.`,
      ];
      const message = result.moved ? `Synced ${name}.${done.filter(Boolean).join("")}` : `${name} is up to date`;
      announce(message, restoreOffer(sandbox, result.snapshot));
      result.moved && endReview(id);
      forgetAnswers(id, resolutions);
      void relist(id);
      return true;
    } catch (error) {
      const clashes = error instanceof DraftboxError && error.code === "conflict";
      // Commits that do not rebase are a conflict too, and no choice here settles that.
      const unsettled = (change: Change) => change.conflict && !resolutions.some((each) => isFor(each, change));
      if (!clashes || !(await catchUp(id)).changes.some(unsettled)) {
        throw error;
      }
      setResolving(true);
      return false;
    }
  });
  return (
    <ActionDialog
      title={`Sync ${name} with your project?`}
      action="Sync"
      doing="Moving the draft"
      wide={conflicts.length > 0}
      request={{ isPending: request.isPending, error: request.error ?? runs.error }}
      disabled={!runs.data || open > 0}
      onSubmit={() => request.mutate(undefined, { onSuccess: (done) => done && onClose() })}
      onClose={onClose}
    >
      {conflicts.length === 0 ? (
        <p>
          The draft moves onto your project as it is now, and keeps its own changes and commits. A snapshot is taken
          first.
        </p>
      ) : (
        <p role="status">
          Nothing has changed yet: {count(conflicts.length, "file conflicts", "files conflict")} with your project. Your
          choices go into the draft.
          {conflicts.length > maxShown && ` The first ${maxShown} are here. Settle the rest in Changes.`}
        </p>
      )}
      {runs.data && <Stops runs={runs.data} />}
      {conflicts.slice(0, maxShown).map((change) => (
        <div key={change.kind + change.path}>
          <h3 className="mono wrap">
            <Literal text={change.path} />
          </h3>
          <Resolver id={id} review={list?.review} change={change} />
        </div>
      ))}
    </ActionDialog>
  );
}
