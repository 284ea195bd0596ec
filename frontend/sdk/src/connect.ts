import { Draftbox, type Link } from "./draftbox.js";
import { failure } from "./errors.js";
import type { Abortable } from "./retry.js";

export interface ConnectOptions extends Abortable {
  /** As `draftbox endpoint` prints it. In Node the default is DRAFTBOX_ENDPOINT, or else the local manager. */
  endpoint?: string;
  /** From `draftbox token create`. In Node the default is DRAFTBOX_TOKEN, or else you are the local owner. */
  token?: string;
  /** Node only: the local manager's folder, in place of DRAFTBOX_HOME. */
  home?: string;
  /** Node only: the `draftbox` that starts the local manager, in place of the one on PATH. */
  program?: string;
  /** For how many milliseconds to retry a failure or a rate limit. The default is 30,000. */
  retryFor?: number;
}

/** An empty token is refused, so that a failed `$(draftbox token create)` makes nobody the owner. */
export function checkToken(token: string | undefined): string {
  const trimmed = token?.trim() ?? "";
  if (!/^[\w.~+-]+$/.test(trimmed)) {
    const detail = `the token ${trimmed ? "is malformed" : "is missing"}`;
    throw failure("unauthorized", detail, "Pass what `draftbox token create` prints.");
  }
  return trimmed;
}

export function checkEndpoint(endpoint: string | undefined): string {
  try {
    const { href, origin, protocol } = new URL(endpoint?.trim() ?? "");
    if (protocol === "http:" && href === `${origin}/`) {
      return origin;
    }
  } catch {
    // It is refused below.
  }
  throw failure("invalid_request", "the endpoint is not http://HOST:PORT", "Pass what `draftbox endpoint` prints.");
}

export function patienceOf({ retryFor = 30_000 }: ConnectOptions): number {
  // A timer takes no more, and would fire at once.
  return Math.min(retryFor, 2 ** 31 - 1);
}

/** Returns a client once its manager has answered. */
export async function connect(options: ConnectOptions = {}): Promise<Draftbox> {
  const link: Link = {
    endpoint: checkEndpoint(options.endpoint ?? globalThis.location?.origin),
    token: checkToken(options.token),
    fetch: (request) => fetch(request),
    patience: patienceOf(options),
  };
  return Draftbox.open(link, options.signal);
}
