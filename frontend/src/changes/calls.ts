// The requests that change a draft or its project, each with what it then announces.
import type { Schemas } from "@draftbox/sdk";
import { forgetAnswers } from "../conflicts/answers";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { count, visible } from "../kit/format";
import { announce, announceCaveats, announceFailure, withdraw } from "../kit/toast";
import { restoreOffer } from "../snapshots/actions";
import type { Change } from "./list";
import { atReview, endReview } from "./pin";
import { relist } from "./source";

type Selection = Schemas["Selection"];

function told(changes: Change[], { hunks }: Selection = {}): string {
  if (hunks?.[0]) {
    return `a hunk of \`${visible(hunks[0].path)}\``;
  }
  return changes.length === 1 && changes[0] ? `\`${visible(changes[0].path)}\`` : count(changes.length, "change");
}

function named(paths: string[]): string {
  const first = paths.slice(0, 3).map((path) => `\`${visible(path)}\``);
  return (
    first.join(", ") +
    (paths.length > first.length ? ` and ${(paths.length - first.length).toLocaleString()} more` : "")
  );
}

export async function apply(sandbox: Sandbox, selection: Selection): Promise<void> {
  const { id } = sandbox;
  const { applied, overwritten = [] } = await atReview(id, selection.review, (review) =>
    body(
      api().POST("/v1/sandboxes/{name}/apply", { params: { path: pathOf(sandbox) }, body: { ...selection, review } }),
    ),
  );
  const { resolutions = [] } = selection;
  forgetAnswers(id, resolutions);
  if (applied.length === 0) {
    // Nothing was written, so Undo would reverse an earlier apply.
    announce("Your project stays as it is");
    return;
  }
  const run = () => undo(sandbox).then(() => relist(id), announceFailure);
  const note = overwritten[0] && `This replaced your own edits to ${named(overwritten)}. Only Undo brings them back.`;
  announce(`Applied ${told(applied, selection)}`, { topic: id, run, note });
}

export async function discard(sandbox: Sandbox, selection: Selection): Promise<void> {
  const request = { params: { path: pathOf(sandbox) }, body: selection };
  const { discarded, snapshot } = await body(api().POST("/v1/sandboxes/{name}/discard", request));
  endReview(sandbox.id);
  const what = selection.paths || selection.hunks ? told(discarded, selection) : "the draft";
  announce(`Discarded ${what}`, restoreOffer(sandbox, snapshot));
}

export async function undo(sandbox: Sandbox): Promise<void> {
  withdraw(sandbox.id);
  const {
    undone,
    missing = [],
    warnings = [],
  } = await body(api().POST("/v1/sandboxes/{name}/undo", { params: { path: pathOf(sandbox) } }));
  const done = `Took ${told(undone)} back out of your project`;
  const gone = missing.length > 0 ? [`The draft has moved on, so its changes no longer list ${named(missing)}.`] : [];
  const caveats = [...gone, ...warnings];
  caveats.length > 0 ? announceCaveats(done, caveats) : announce(done);
}
