// What can be done to a whole sandbox, from its header, the palette or its settings.
import { DraftboxError } from "@draftbox/sdk";
import { pathOf, putSandbox, queryClient, type Sandbox, sandboxesQuery } from "../data/queries";
import { api, body } from "../data/session";
import { confirm } from "../kit/Dialog";
import { count } from "../kit/format";
import { Prose } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { navigate } from "../routes";

function telling(action: (sandbox: Sandbox) => Promise<void>): (sandbox: Sandbox) => Promise<void> {
  return (sandbox) => action(sandbox).catch(announceFailure);
}

export const startSandbox = telling(async (sandbox) => {
  putSandbox(await body(api().POST("/v1/sandboxes/{name}/start", { params: { path: pathOf(sandbox) } })));
});

export const stopSandbox = telling(async (sandbox) => {
  const params = { path: pathOf(sandbox) };
  const { length } = await body(api().GET("/v1/sandboxes/{name}/processes", { params }));
  const consequence = `This ends ${count(length, "process", "processes")}. The draft is kept.`;
  if (length === 0 || (await confirm({ title: `Stop ${sandbox.name}?`, body: consequence, action: "Stop" }))) {
    putSandbox(await body(api().POST("/v1/sandboxes/{name}/stop", { params })));
  }
});

export const removeSandbox = telling(async (sandbox) => {
  const remove = (force: boolean) =>
    api().DELETE("/v1/sandboxes/{name}", { params: { path: pathOf(sandbox), query: { force } } });
  const kept = sandbox.project ? "Your project stays as it is." : "It has no project, so its files exist nowhere else.";
  const consequence = `This ends its processes, and deletes its draft, its home and its snapshots. ${kept}`;
  if (!(await confirm({ title: `Remove ${sandbox.name}?`, body: consequence, action: "Remove", danger: true }))) {
    return;
  }
  try {
    await remove(false);
  } catch (refusal) {
    // Only the manager can tell at this moment whether work would be lost.
    if (!(refusal instanceof DraftboxError) || (refusal.code !== "unapplied_changes" && sandbox.state !== "unknown")) {
      throw refusal;
    }
    const loss = <Prose text={`${refusal.message}. Once it is removed, that work cannot be brought back.`} />;
    if (
      !(await confirm({
        title: "Remove it with its unapplied work?",
        body: loss,
        action: "Remove anyway",
        danger: true,
      }))
    ) {
      return;
    }
    await remove(true);
  }
  queryClient.setQueryData(sandboxesQuery.queryKey, (list) => list?.filter(({ id }) => id !== sandbox.id));
  navigate("/", { replace: true });
  announce(`Removed ${sandbox.name}`);
});
