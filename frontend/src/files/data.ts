// These routes start a stopped sandbox. So nothing here is fetched on a timer or on the sandbox's events, among
// which is its stop, and each call first asks whether it still runs.
import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { pathOf, putSandbox } from "../data/queries";
import { api, body } from "../data/session";
import { desktop } from "../desktop";
import { formatBytes, visible } from "../kit/format";
import { readAtMost } from "./bytes";
import { nameOf } from "./paths";

export type Entry = Schemas["FileEntry"];

/** The app saves files only on Linux. */
export const canDownload = !desktop || /Linux/.test(navigator.platform);

export const maxDownload = 512 << 20;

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
  const blob = await readAtMost((await openFile(id, path)).response, maxDownload);
  if (!blob) {
    throw new Error(`a download can be at most ${formatBytes(maxDownload)}, so copy this file with \`draftbox cp\``);
  }
  save(blob, visible(nameOf(path)));
}

export function save(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
