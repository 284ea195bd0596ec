// A run's input and output, followed across restarts of the manager.
import { type Client, createClient } from "./client.js";
import { DraftboxError, isDraftboxError } from "./errors.js";
import type { Schemas } from "./index.js";
import { Backoff, type Connect, openSocket, resolve, type SocketOptions } from "./stream-socket.js";

export type ConnectionState = "connecting" | "open" | "reconnecting" | "closed";

export interface RunHandlers {
  /** `offset` is where the data ends. It counts both streams, and gaps. */
  onOutput?(data: Uint8Array, offset: number, stream: "stdout" | "stderr"): void;
  /** The terminal's size for the output that follows. */
  onSize?(rows: number, cols: number): void;
  /** First on each connection: the output up to `offset` was written before it opened. */
  onBacklog?(offset: number): void;
  /** The log no longer holds the `bytes` before `offset`. */
  onGap?(bytes: number, offset: number): void;
  /** For an owner: the run has taken its input up to `offset`. */
  onInputAck?(offset: number): void;
  onEnd?(run: Schemas["Run"]): void;
  /** A refusal. Nothing follows it. */
  onError?(error: DraftboxError): void;
  onState?(state: ConnectionState): void;
  /** @internal After each failure. With `away`, the manager answers and the run's machine does not. */
  onRetry?(away: boolean): void;
}

export interface AttachOptions {
  /** Where to start. */
  offset?: number;
  /** You will call `ack`, and the command runs only so far ahead of that. */
  acks?: boolean;
  /** You made the run with `attach`. Each connection's input counts from the offset that this gives. */
  owner?: { inputOffset(): number };
}

/** What returns false was not sent, for want of a connection, and never will be. */
export interface RunStream {
  write(data: string | Uint8Array): boolean;
  /** Sends a terminal's own answer to a query. Of several who watch, only one is heard. */
  reply(data: string): boolean;
  resize(rows: number, cols: number): boolean;
  signal(name: string): boolean;
  /** Ends the run's input. */
  eof(): boolean;
  /** Says that the output up to `offset` has been dealt with. */
  ack(offset: number): void;
  /** Stops listening. The run goes on. */
  close(): void;
}

const channels = { stdin: 0, stderr: 2, reply: 3 };
const largestMessage = 64 << 10;
const ackEvery = 16 << 10;
/** How often an ended run's stream may fail to open while its manager answers. */
const maxRefusals = 3;

/** The machine of a run, if it cannot be reached. */
async function machineAway(api: Client, run: Schemas["Run"]): Promise<Schemas["Machine"] | undefined> {
  try {
    const { data: box } = await api.GET("/v1/sandboxes/{name}", { params: { path: { name: run.sandbox } } });
    const name = box?.member ?? box?.machine;
    const machine = name ? (await api.GET("/v1/machines/{name}", { params: { path: { name } } })).data : undefined;
    return machine?.state === "unreachable" ? machine : undefined;
  } catch (error) {
    if (isDraftboxError(error, "not_found", "forbidden")) {
      return undefined;
    }
    throw error;
  }
}

function outOfReach({ name, problem }: Schemas["Machine"]): DraftboxError {
  const detail = `machine ${name} cannot be reached${problem ? `: ${problem.message}` : ""}`;
  const hint = problem?.hint || "Try again once it is back.";
  return new DraftboxError({ status: 503, code: "machine_unreachable", detail, hint });
}

/** Follows a run until it ends, is refused, or is closed. */
export function attachRun(connect: Connect, id: string, handlers: RunHandlers, options: AttachOptions = {}): RunStream {
  const backoff = new Backoff();
  let socket: WebSocket | undefined;
  let state: ConnectionState = "connecting";
  let offset = options.offset ?? 0;
  let acked = offset;
  let refusals = 0;

  const closed = () => state === "closed";

  function enter(next: ConnectionState) {
    if (state !== next && !closed()) {
      state = next;
      handlers.onState?.(next);
    }
  }

  function hangUp() {
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
      socket = undefined;
    }
  }

  function close() {
    hangUp();
    backoff.cancel();
    enter("closed");
  }

  function retry({ atLeast = 0, away = false } = {}) {
    hangUp();
    if (!closed()) {
      backoff.retry(attempt, atLeast);
      handlers.onRetry?.(away);
      enter("reconnecting");
    }
  }

  function fail(error: DraftboxError) {
    if (!closed()) {
      close();
      handlers.onError?.(error);
    }
  }

  // A browser hides why a handshake failed, so a plain request asks again.
  async function diagnose(where: SocketOptions) {
    let away = false;
    try {
      const api = createClient(where);
      const { data } = await api.GET("/v1/runs/{id}", { params: { path: { id } } });
      const machine = data && (await machineAway(api, data));
      const over = data?.state === "ended" && !options.owner;
      away = machine !== undefined;
      if (over && machine) {
        fail(outOfReach(machine));
      } else if (over && ++refusals >= maxRefusals) {
        const hint = "A run's output is removed with its sandbox.";
        fail(new DraftboxError({ status: 404, code: "not_found", detail: `the output of ${id} is gone`, hint }));
      }
    } catch (error) {
      if (error instanceof DraftboxError && error.status === 429) {
        refusals = 0;
        retry({ atLeast: 1000 * (error.retryAfter ?? 1) });
        return;
      }
      if (error instanceof DraftboxError && error.status >= 400 && error.status < 500) {
        fail(error);
      }
      away = isDraftboxError(error, "machine_unreachable");
    }
    retry({ away });
  }

  function obey(control: Schemas["Control"]) {
    if (control.type === "backlog") {
      handlers.onBacklog?.(control.offset ?? 0);
    } else if (control.type === "size") {
      handlers.onSize?.(control.rows ?? 0, control.cols ?? 0);
    } else if (control.type === "gap") {
      offset += control.bytes ?? 0;
      handlers.onGap?.(control.bytes ?? 0, offset);
    } else if (control.type === "input_ack") {
      handlers.onInputAck?.(control.offset ?? 0);
    } else if (control.error?.code === "unavailable" || control.error?.code === "machine_unreachable") {
      retry({ away: control.error.code === "machine_unreachable" });
    } else if (control.error) {
      fail(new DraftboxError(control.error));
    } else if (control.run) {
      close();
      handlers.onEnd?.(control.run);
    }
  }

  function receive({ data }: MessageEvent<string | ArrayBuffer>) {
    if (typeof data === "string") {
      obey(JSON.parse(data));
      return;
    }
    const message = new Uint8Array(data);
    offset += message.length - 1;
    handlers.onOutput?.(message.subarray(1), offset, message[0] === channels.stderr ? "stderr" : "stdout");
  }

  async function attempt() {
    try {
      const where = await resolve(connect);
      if (closed()) {
        return;
      }
      const role = options.owner ? `owner=true&input_offset=${options.owner.inputOffset()}` : "screen=true";
      const query = `${role}&offset=${offset}&acks=${options.acks ?? false}`;
      socket = openSocket(where, `/v1/runs/${encodeURIComponent(id)}/stream?${query}`);
      socket.onmessage = receive;
      socket.onclose = () => (state === "open" ? retry() : diagnose(where));
      socket.onopen = () => {
        refusals = 0;
        backoff.opened();
        enter("open");
      };
    } catch {
      retry();
    }
  }

  function send(message: string | Uint8Array<ArrayBuffer>): boolean {
    if (!socket || socket.readyState !== socket.OPEN) {
      return false;
    }
    socket.send(message);
    return true;
  }

  const control = (message: Schemas["Control"]) => send(JSON.stringify(message));

  function input(channel: number, data: string | Uint8Array): boolean {
    const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
    for (let at = 0; at < bytes.length; at += largestMessage) {
      const piece = bytes.subarray(at, at + largestMessage);
      const message = new Uint8Array(1 + piece.length);
      message[0] = channel;
      message.set(piece, 1);
      if (!send(message)) {
        return false;
      }
    }
    return true;
  }

  void attempt();
  return {
    write: (data) => input(channels.stdin, data),
    reply: (data) => input(channels.reply, data),
    resize: (rows, cols) => control({ type: "resize", rows, cols }),
    signal: (signal) => control({ type: "signal", signal }),
    eof: () => control({ type: "eof" }),
    ack(consumed) {
      if (consumed - acked >= ackEvery && control({ type: "ack", offset: consumed })) {
        acked = consumed;
      }
    },
    close,
  };
}
