import type { Client } from "./client.js";
import { DraftboxError } from "./errors.js";
import type { Schemas } from "./index.js";

type Machine = Schemas["Machine"];

export interface StartOptions {
  /** Called with the machine and its steps, a few times a second for as long as it is starting. */
  onProgress?(machine: Machine): void;
  /** Ends the wait. The machine goes on starting. */
  signal?: AbortSignal;
}

const pause = 250;

/** Starts a machine, making it first if it is absent, and returns it once it runs. A first start takes minutes. */
export async function startMachine(client: Client, name: string, options: StartOptions = {}): Promise<Machine> {
  const { onProgress, signal } = options;
  const request = { params: { path: { name } }, signal };
  // One request that waits would outlast Node's patience for headers, which is five minutes.
  let machine = (await client.POST("/v1/machines/{name}/start", request)).data as Machine;
  while (machine.state === "starting" || machine.state === "stopping") {
    onProgress?.(machine);
    await new Promise((resolve) => setTimeout(resolve, pause));
    machine = (await client.GET("/v1/machines/{name}", request)).data as Machine;
  }
  if (machine.state === "running") {
    return machine;
  }
  const {
    code = "machine_off",
    message = `the machine ${name} was stopped`,
    hint = "Start it again.",
  } = { ...machine.problem };
  throw new DraftboxError({ status: 503, code, detail: message, hint });
}
