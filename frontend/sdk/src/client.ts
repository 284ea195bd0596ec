import createFetchClient, { type Client as FetchClient } from "openapi-fetch";
import { DraftboxError, failure, refusalOf } from "./errors.js";
import { serializeQuery } from "./query.js";
import type { paths } from "./schema.js";

/** Calls a route by its method and path. A refusal is thrown as a {@link DraftboxError}. */
export type Client = FetchClient<paths>;

export type Fetch = (request: Request) => Promise<Response>;

export interface ClientOptions {
  /** The base URL, as `draftbox endpoint` prints it. */
  endpoint: string;
  /** From `draftbox token create`. */
  token: string;
  /** Stands in for the global fetch. */
  fetch?: Fetch;
}

export function unreachable(cause?: unknown, endpoint?: string): DraftboxError {
  const detail = `the manager does not answer${endpoint ? ` at ${endpoint}` : ""}`;
  return failure("unavailable", detail, "`draftbox endpoint` starts it, and prints where it listens.", cause);
}

/** The routes, each tried once. */
export function createClient({ endpoint, token, fetch }: ClientOptions): Client {
  const client = createFetchClient<paths>({
    baseUrl: endpoint.trim(),
    headers: { Authorization: `Bearer ${token.trim()}` },
    redirect: "error",
    querySerializer: serializeQuery,
    fetch,
  });
  client.use({
    async onResponse({ response }) {
      if (!response.ok) {
        throw await refusalOf(response);
      }
    },
    onError({ error, request }) {
      if (request.signal.aborted || error instanceof DraftboxError) {
        return undefined;
      }
      return unreachable(error, endpoint.trim());
    },
  });
  return client;
}

/** A reply's body. It is always there, since a refusal is thrown. */
export async function body<T>(reply: Promise<{ data?: T }>): Promise<T> {
  return (await reply).data as T;
}
