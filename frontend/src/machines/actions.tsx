import { DraftboxError } from "@draftbox/sdk";
import { api } from "../data/session";
import { confirm } from "../kit/Dialog";
import { count } from "../kit/format";
import { Prose } from "../kit/Text";
import { announce } from "../kit/toast";
import { type Machine, refreshMachines } from "./data";

export const runsEnd = "Those runs are ended. Every draft is kept.";

/** Only the manager can tell at this moment whether work would be lost. It reports whether the call was made. */
export async function forcing(call: (force: boolean) => Promise<unknown>, title: string, action: string, loss: string) {
  try {
    await call(false);
    return true;
  } catch (refusal) {
    if (!(refusal instanceof DraftboxError) || !["wrong_state", "unapplied_changes"].includes(refusal.code)) {
      throw refusal;
    }
    const body = (
      <div className="stack">
        <Prose text={`${refusal.message}.`} />
        <p>{loss}</p>
      </div>
    );
    return (await confirm({ title, body, action, danger: true })) && Boolean(await call(true));
  } finally {
    await refreshMachines();
  }
}

export async function stopMachine({ name }: Machine): Promise<void> {
  const stop = (force: boolean) =>
    api().POST("/v1/machines/{name}/stop", { params: { path: { name }, query: { force } } });
  await forcing(stop, `Stop ${name} and end its runs?`, "Stop anyway", runsEnd);
}

export async function deleteMachine({ name, state, sandboxes }: Machine): Promise<void> {
  const remove = (force: boolean) =>
    api().DELETE("/v1/machines/{name}", { params: { path: { name }, query: { force } } });
  const held = sandboxes > 0 ? `, and ${count(sandboxes, "sandbox", "sandboxes")} with it` : "";
  const body = `This deletes the VM${held}. Your projects stay as they are. It is made anew when it is next needed.`;
  const loss = `Once it is deleted, no work can be brought back.${state === "running" ? "" : " Start it first to find out."}`;
  if (
    (await confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true })) &&
    (await forcing(remove, `Delete ${name} all the same?`, "Delete anyway", loss))
  ) {
    announce(`Deleted ${name}`);
  }
}
