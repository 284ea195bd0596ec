// A typed client of Draftbox's HTTP API, for Node and for pages on the manager's own origin.
import createFetchClient, { type Client as FetchClient } from "openapi-fetch";
import { serializeQuery } from "./query";
import type { components, paths } from "./schema";

/** The API's types by name, as in `Schemas["Sandbox"]`. */
export type Schemas = components["schemas"];

/** Calls a route by its method and path. A refusal is thrown as a {@link DraftboxError}. */
export type Client = FetchClient<paths>;

export interface ClientOptions {
  /** The base URL, as `draftbox endpoint` prints it. */
  endpoint: string;
  /** From `draftbox token create`. */
  token: string;
}

/** A refusal by the manager, or with status 0 a failure to reach it. */
export class DraftboxError extends Error {
  override readonly name = "DraftboxError";
  readonly status: number;
  /** A stable name for this kind of failure, such as "not_found". */
  readonly code: string;
  /** The fix. The cause is the message. */
  readonly hint: string;

  constructor(problem: Omit<Schemas["Error"], "title">, options?: ErrorOptions) {
    super(problem.detail, options);
    this.status = problem.status;
    this.code = problem.code;
    this.hint = problem.hint;
  }
}

export function createClient({ endpoint, token }: ClientOptions): Client {
  const client = createFetchClient<paths>({
    baseUrl: endpoint.trim(),
    headers: { Authorization: `Bearer ${token.trim()}` },
    redirect: "error",
    querySerializer: serializeQuery,
  });
  client.use({
    async onResponse({ response }) {
      if (!response.ok) {
        throw new DraftboxError(await problemOf(response));
      }
    },
    onError({ error, request }) {
      if (request.signal.aborted) {
        return undefined;
      }
      const detail = `the manager does not answer at ${endpoint.trim()}`;
      const hint = "`draftbox endpoint` starts it, and prints where it listens.";
      return new DraftboxError({ status: 0, code: "unavailable", detail, hint }, { cause: error });
    },
  });
  return client;
}

async function problemOf(response: Response): Promise<Omit<Schemas["Error"], "title">> {
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    return response.json();
  }
  const { status } = response;
  await response.body?.cancel();
  return {
    status,
    code: "internal",
    detail: `the server answered ${status}`,
    hint: "Check that the endpoint is Draftbox's.",
  };
}

export { type EventHandlers, type EventOptions, followEvents } from "./events";
export { type StartOptions, startMachine } from "./machines";
export { encodeText } from "./query";
export { type AttachOptions, attachRun, type ConnectionState, type RunHandlers, type RunStream } from "./stream";
export type { Connect, SocketOptions } from "./stream-socket";
