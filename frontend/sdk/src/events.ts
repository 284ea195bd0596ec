// The manager's events, followed across restarts.
import type { Schemas } from "./index.js";
import { serializeQuery } from "./query.js";
import { Backoff, type Connect, openSocket, resolve } from "./stream-socket.js";

export interface EventHandlers {
  onEvent(event: Schemas["Event"]): void;
  /** Until a first event has come there is nothing to resume from, so fetch what you show again here. */
  onOpen?(): void;
  /** A connection was lost, or an attempt failed. The next attempt follows by itself. */
  onClose?(): void;
}

export interface EventOptions {
  /**
   * A person sees what waits and can answer, so actions wait instead of being refused. For the owner only.
   * A function is asked before each attempt.
   */
  watch?: boolean | (() => Promise<boolean>);
}

/** Follows new events until the returned function is called. */
export function followEvents(connect: Connect, handlers: EventHandlers, { watch }: EventOptions = {}): () => void {
  const backoff = new Backoff();
  let socket: WebSocket | undefined;
  let after: number | undefined;
  let stopped = false;

  function lost() {
    if (!stopped) {
      backoff.retry(attempt);
      handlers.onClose?.();
    }
  }

  async function attempt() {
    try {
      const options = await resolve(connect);
      const watching = typeof watch === "function" ? await watch() : watch;
      if (stopped) {
        return;
      }
      const query = serializeQuery({ after, watch: watching || undefined });
      socket = openSocket(options, query ? `/v1/events?${query}` : "/v1/events");
    } catch {
      lost();
      return;
    }
    socket.onclose = lost;
    socket.onopen = () => {
      backoff.opened();
      handlers.onOpen?.();
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      if (!stopped) {
        const event: Schemas["Event"] = JSON.parse(data);
        after = event.seq || after;
        handlers.onEvent(event);
      }
    };
  }

  void attempt();
  return () => {
    stopped = true;
    backoff.cancel();
    socket?.close();
  };
}
