// Tries a request again, but only where it cannot act twice.
import type { Fetch } from "./client.js";
import { DraftboxError, retryAfterOf } from "./errors.js";

export interface Abortable {
  signal?: AbortSignal;
}

/** Thrown by a transport that knows that none of a request has left. */
export class NotSent extends Error {}

const keyHeader = "Idempotency-Key";
const firstPause = 20;
const longestPause = 1000;

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Reads JSON at once, so that an answer which breaks off counts as lost. */
async function whole(response: Response): Promise<Response> {
  if (!response.body || !response.headers.get("Content-Type")?.includes("json")) {
    return response;
  }
  return new Response(await response.arrayBuffer(), { status: response.status, headers: response.headers });
}

/**
 * Retries for `patience` milliseconds from the first failure. `giveUp` ends the retries and, unlike the
 * request's own signal, lets an attempt finish. A 5xx is final: the manager would only say that it lost the answer.
 */
export function retrying(send: Fetch, patience: number, giveUp?: AbortSignal): Fetch {
  return async (request) => {
    const { url, method, redirect, signal } = request;
    const headers = new Headers(request.headers);
    if (method === "POST" && !headers.has(keyHeader)) {
      headers.set(keyHeader, crypto.randomUUID());
    }
    const repeatable = method === "GET" || method === "POST";
    const body = method === "GET" || method === "HEAD" ? undefined : await request.arrayBuffer();
    let deadline: number | undefined;
    const mayWait = (ms: number) => {
      deadline ??= performance.now() + patience;
      return performance.now() + ms < deadline;
    };
    for (let pause = firstPause; ; pause = Math.min(2 * pause, longestPause)) {
      const began = performance.now();
      let wait = pause;
      try {
        const response = await whole(await send(new Request(url, { method, headers, body, redirect, signal })));
        // A little more, so that those who were refused together do not come back together.
        wait = 1000 * (retryAfterOf(response) ?? 1) + pause * Math.random();
        if (response.status !== 429 || !mayWait(wait)) {
          return response;
        }
        await response.body?.cancel();
      } catch (error) {
        // A wait that was served for long is a new failure when it breaks.
        if (performance.now() - began > patience) {
          deadline = undefined;
        }
        const safe = repeatable || error instanceof NotSent;
        if (!safe || signal.aborted || error instanceof DraftboxError || !mayWait(wait)) {
          throw error;
        }
      }
      // Through `request`, since Node stops passing an abort on once the request is collected.
      await sleep(wait, giveUp ?? request.signal);
    }
  };
}
