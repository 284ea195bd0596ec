// What the two kinds of WebSocket share.
import type { ClientOptions } from "./client.js";

export interface SocketOptions extends ClientOptions {
  /** Stands in for the global WebSocket. */
  WebSocket?: typeof WebSocket;
}

/** Where to connect. A function is called before each attempt. */
export type Connect = SocketOptions | (() => Promise<SocketOptions>);

export async function resolve(connect: Connect): Promise<SocketOptions> {
  return typeof connect === "function" ? connect() : connect;
}

export function openSocket(options: SocketOptions, path: string): WebSocket {
  const base = options.endpoint.trim().replace(/^http/, "ws").replace(/\/$/, "");
  // A browser can set no header here, and a URL would end up in logs.
  const socket = new (options.WebSocket ?? WebSocket)(base + path, ["draftbox", `bearer.${options.token.trim()}`]);
  socket.binaryType = "arraybuffer";
  return socket;
}

const firstPause = 50;
const longestPause = 2000;
/** How long a connection must last to count as having worked. */
const steadyAfter = 1000;

/** Spaces out the attempts to connect. */
export class Backoff {
  #pause = firstPause;
  #openedAt = Number.POSITIVE_INFINITY;
  #timer: ReturnType<typeof setTimeout> | undefined;

  opened(): void {
    this.#openedAt = Date.now();
  }

  retry(attempt: () => void, atLeast = 0): void {
    if (Date.now() - this.#openedAt > steadyAfter) {
      this.#pause = firstPause;
    }
    this.#openedAt = Number.POSITIVE_INFINITY;
    this.#timer = setTimeout(attempt, Math.max(this.#pause, atLeast));
    this.#pause = Math.min(2 * this.#pause, longestPause);
  }

  cancel(): void {
    clearTimeout(this.#timer);
  }
}
