// These routes start a stopped sandbox. So nothing here is fetched on a timer or on the sandbox's events, among
// which is its stop, and each call first asks whether it still runs.
import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { pathOf, putSandbox } from "../data/queries";
import { api, body } from "../data/session";
import { visible } from "../kit/format";
import { save } from "./download";
import { nameOf } from "./paths";

export type Entry = Schemas["FileEntry"];

async function placeIn(id: string, path: string) {
  const sandbox = await body(api().GET("/v1/sandboxes/{name}", { params: { path: pathOf({ id }) } }));
  if (sandbox.state !== "running") {
    putSandbox(sandbox);
    const detail = `sandbox ${sandbox.name} has stopped`;
    throw new DraftboxError({ status: 409, code: "wrong_state", detail, hint: "Start it to read its files." });
  }
  return { path: pathOf({ id }), query: { path } };
}

export async function fetchEntry(id: string, path: string): Promise<Schemas["File"]> {
  return body(api().GET("/v1/sandboxes/{name}/files", { params: await placeIn(id, path) }));
}

export async function openFile(id: string, path: string, signal?: AbortSignal): Promise<{ response: Response }> {
  const params = await placeIn(id, path);
  return api().GET("/v1/sandboxes/{name}/files/content", { params, parseAs: "stream", signal });
}

export async function download(id: string, path: string): Promise<void> {
  await save((await openFile(id, path)).response, visible(nameOf(path)), "copy this file with `draftbox cp`");
}
