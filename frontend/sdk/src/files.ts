import { body, type Client } from "./client.js";
import { failure } from "./errors.js";
import type { Schemas } from "./index.js";
import type { Abortable } from "./retry.js";

/** Reads a body that is streamed, and so can break off after its status has come. */
export async function readAll(reply: Promise<{ response: Response }>, what: string, signal?: AbortSignal) {
  const { response } = await reply;
  try {
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    signal?.throwIfAborted();
    const detail = `${what} was cut short: it changed, or the sandbox or the manager stopped`;
    throw failure("conflict", detail, "Try again.", error);
  }
}

/** Keeps a byte-order mark, so that writing the text back loses nothing. */
export const textDecoder = (): InstanceType<typeof TextDecoder> => new TextDecoder("utf-8", { ignoreBOM: true });

/** A sandbox's files. A path is relative to the draft, or absolute in the sandbox. */
export class Files {
  readonly #api: Client;
  readonly #path: { name: string };

  /** @internal */
  constructor(api: Client, sandbox: string) {
    this.#api = api;
    this.#path = { name: sandbox };
  }

  /** Describes a file or a link, or a folder with its `entries`. */
  stat(path = ".", { signal }: Abortable = {}): Promise<Schemas["File"]> {
    const params = { path: this.#path, query: { path } };
    return body(this.#api.GET("/v1/sandboxes/{name}/files", { params, signal }));
  }

  /** A file as UTF-8 text. */
  async read(path: string, options?: Abortable): Promise<string> {
    return textDecoder().decode(await this.readBytes(path, options));
  }

  readBytes(path: string, { signal }: Abortable = {}): Promise<Uint8Array> {
    const params = { path: this.#path, query: { path } };
    const reply = this.#api.GET("/v1/sandboxes/{name}/files/content", { params, signal, parseAs: "stream" });
    return readAll(reply, "the file", signal);
  }

  /** Replaces a file, whole or not at all. The `mode` is in octal, as in "755", and by default "644". */
  async write(path: string, content: string | Uint8Array, options: { mode?: string } & Abortable = {}): Promise<void> {
    await this.#api.PUT("/v1/sandboxes/{name}/files/content", {
      params: { path: this.#path, query: { path, mode: options.mode } },
      headers: { "Content-Type": "application/octet-stream" },
      body: "",
      bodySerializer: () => content,
      signal: options.signal,
    });
  }

  /** Makes a folder, unless it exists. As for a file, the one above it must exist. */
  async mkdir(path: string, { signal }: Abortable = {}): Promise<void> {
    const params = { path: this.#path, query: { path } };
    await this.#api.POST("/v1/sandboxes/{name}/files", { params, body: { kind: "folder" }, signal });
  }
}
