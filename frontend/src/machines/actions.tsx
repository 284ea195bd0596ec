import { DraftboxError } from "@draftbox/sdk";
import { api } from "../data/session";
import { confirm } from "../kit/Dialog";
import { Prose } from "../kit/Text";
import { announce, announceCaveats } from "../kit/toast";
import { type Machine, refreshMachines } from "./data";
import { removalOf } from "./words";

export const runsEnd = "Those runs are ended. Every draft is kept.";

const ofWork = ["wrong_state", "unapplied_changes"];

/** Only the manager can tell at this moment whether work would be lost. It reports whether the call was made. */
export async function forcing(
  call: (force: boolean) => Promise<unknown>,
  title: string,
  action: string,
  loss: string,
  forceable = ofWork,
) {
  try {
    await call(false);
    return true;
  } catch (refusal) {
    if (!(refusal instanceof DraftboxError) || !forceable.includes(refusal.code)) {
      throw refusal;
    }
    const body = (
      <div className="stack">
        <Prose text={`${refusal.message}.`} />
        <p>{loss}</p>
      </div>
    );
    const agreed = await confirm({ title, body, action, danger: true });
    agreed && (await call(true));
    return agreed;
  } finally {
    await refreshMachines();
  }
}

export async function stopMachine({ name }: Machine): Promise<void> {
  const stop = (force: boolean) =>
    api().POST("/v1/machines/{name}/stop", { params: { path: { name }, query: { force } } });
  await forcing(stop, `Stop ${name} and end its runs?`, "Stop anyway", runsEnd);
}

export async function deleteMachine(machine: Machine): Promise<void> {
  const { name, kind, state } = machine;
  const { verb, done, effect } = removalOf(machine);
  let left: Machine["problem"];
  const remove = async (force: boolean) => {
    left = (await api().DELETE("/v1/machines/{name}", { params: { path: { name }, query: { force } } })).data?.left;
  };
  const advice = state === "stopped" || state === "broken" ? " Start it first to find out." : "";
  const unreached = kind === "lima" ? "" : " If it does not answer, what is there stays, and is yours to delete.";
  const loss = `Once it is ${done.toLowerCase()}, no work can be brought back.${advice}${unreached}`;
  if (
    (await confirm({ title: `${verb} ${name}?`, body: effect, action: verb, danger: true })) &&
    (await forcing(remove, `${verb} ${name} all the same?`, `${verb} anyway`, loss, [...ofWork, "machine_unreachable"]))
  ) {
    left ? announceCaveats(`${done} ${name}`, [left.message, left.hint]) : announce(`${done} ${name}`);
  }
}
