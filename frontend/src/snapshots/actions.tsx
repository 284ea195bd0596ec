import type { Schemas } from "@draftbox/sdk";
import { queryOptions } from "@tanstack/react-query";
import { endReview } from "../changes/pin";
import { relist } from "../changes/source";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { confirm } from "../kit/Dialog";
import { announce, announceFailure } from "../kit/toast";
import { liveRuns, Stops } from "../sandboxes/runs";

export type Snapshot = Schemas["Snapshot"];

export function snapshotsQuery(sandbox: Pick<Sandbox, "id">) {
  return queryOptions({
    queryKey: ["sandbox", sandbox.id, "snapshots"],
    queryFn: async () => {
      const all = await body(api().GET("/v1/sandboxes/{name}/snapshots", { params: { path: pathOf(sandbox) } }));
      return all.toSorted((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
    },
    // Retention removes them with no event.
    refetchInterval: 3000,
  });
}

export async function restore(sandbox: Sandbox, snapshot: string): Promise<void> {
  try {
    const consequence = (
      <div className="stack">
        <p>
          The draft and the home of {sandbox.name} go back to that moment. Your project stays as it is, and a snapshot
          of the present is taken first.
        </p>
        <Stops runs={await liveRuns(sandbox)} />
      </div>
    );
    if (await confirm({ title: `Restore ${snapshot}?`, body: consequence, action: "Restore" })) {
      const params = { path: { ...pathOf(sandbox), snapshot } };
      const { before } = await body(api().POST("/v1/sandboxes/{name}/snapshots/{snapshot}/restore", { params }));
      endReview(sandbox.id);
      announce(`Restored \`${snapshot}\``, { topic: sandbox.id, run: () => restore(sandbox, before.name) });
      await relist(sandbox.id);
    }
  } catch (error) {
    announceFailure(error);
  }
}

/** The way back, for the toast of an action that took a snapshot first. */
export function restoreOffer(sandbox: Sandbox, snapshot: string | undefined) {
  const note = `Snapshot ${snapshot} has the draft from before. Restoring it stops the runs.`;
  return snapshot ? { topic: sandbox.id, label: "Restore…", note, run: () => restore(sandbox, snapshot) } : undefined;
}

export async function remove(sandbox: Sandbox, snapshot: string): Promise<void> {
  const consequence = "The draft and any forks stay as they are. This cannot be undone.";
  if (await confirm({ title: `Delete ${snapshot}?`, body: consequence, action: "Delete", danger: true })) {
    const params = { path: { ...pathOf(sandbox), snapshot } };
    await api()
      .DELETE("/v1/sandboxes/{name}/snapshots/{snapshot}", { params })
      .then(() => announce(`Deleted \`${snapshot}\``), announceFailure);
    await relist(sandbox.id);
  }
}
