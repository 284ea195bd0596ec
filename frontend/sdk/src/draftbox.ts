import { body, type Client, createClient, type Fetch, unreachable } from "./client.js";
import { DraftboxError } from "./errors.js";
import { type EventHandlers, type EventOptions, followEvents } from "./events.js";
import type { Schemas } from "./index.js";
import { type Abortable, retrying } from "./retry.js";
import { Sandbox } from "./sandbox.js";
import { envList } from "./spawn.js";
import type { SocketOptions } from "./stream-socket.js";

/** How one platform reaches one manager. */
export interface Link extends SocketOptions {
  /** Tries once. */
  fetch: Fetch;
  /** For how many milliseconds a failure is retried. */
  patience: number;
  /** Adds what only the caller's computer knows. */
  complete?(request: Schemas["CreateSandbox"]): Schemas["CreateSandbox"];
}

export interface CreateOptions extends Omit<Schemas["CreateSandbox"], "env">, Abortable {
  env?: Record<string, string>;
}

/** One manager. It holds no connection between calls, so there is nothing to close. */
export class Draftbox {
  /** Every route, with the same retries. */
  readonly api: Client;
  readonly #link: Link;

  private constructor(link: Link) {
    this.#link = link;
    this.api = createClient({ ...link, fetch: retrying(link.fetch, link.patience) });
  }

  /** @internal */
  static async open(link: Link, signal?: AbortSignal): Promise<Draftbox> {
    // Where no manager has answered yet, none is restarting: the endpoint is more likely wrong.
    const once: Fetch = (request) =>
      link.fetch(request).catch((error) => {
        throw error instanceof DraftboxError || request.signal.aborted ? error : unreachable(error, link.endpoint);
      });
    const draftbox = new Draftbox(link);
    await draftbox.api.GET("/v1/info", { signal, fetch: retrying(once, link.patience) });
    return draftbox;
  }

  /** Makes a sandbox and starts it. Without a `project` its draft starts empty. */
  async create({ env, signal, ...rest }: CreateOptions = {}): Promise<Sandbox> {
    const asked = { ...rest, env: envList(env) };
    const request = this.#link.complete?.(asked) ?? asked;
    return this.#wrap(await body(this.api.POST("/v1/sandboxes", { body: request, signal })));
  }

  /** Finds a sandbox by its name or id. */
  async get(name: string, { signal }: Abortable = {}): Promise<Sandbox> {
    return this.#wrap(await body(this.api.GET("/v1/sandboxes/{name}", { params: { path: { name } }, signal })));
  }

  /** The sandboxes that you can see, oldest first. */
  async list({ signal }: Abortable = {}): Promise<Sandbox[]> {
    return (await body(this.api.GET("/v1/sandboxes", { signal }))).map((info) => this.#wrap(info));
  }

  /** Follows new events until the returned function is called. */
  followEvents(handlers: EventHandlers, options?: EventOptions): () => void {
    return followEvents(this.#link, handlers, options);
  }

  #wrap(info: Schemas["Sandbox"]): Sandbox {
    return new Sandbox(this.api, this.#link, info);
  }
}
