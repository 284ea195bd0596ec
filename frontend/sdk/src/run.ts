import { type Client, unreachable } from "./client.js";
import type { Link } from "./draftbox.js";
import { failure } from "./errors.js";
import { textDecoder } from "./files.js";
import type { Schemas } from "./index.js";
import { Input } from "./input.js";
import { attachRun, type ConnectionState, type RunStream } from "./stream.js";

/** A piece of a run's output. A terminal's is all stdout. */
export interface Chunk {
  stream: "stdout" | "stderr";
  data: Uint8Array;
  /** The data as UTF-8. A character that is split between chunks is in the last of them. */
  text: string;
}

export type EndedRun = Schemas["Run"] & {
  exit_code: number;
  reason: NonNullable<Schemas["Run"]["reason"]>;
  /** How much of the output is missing. */
  omitted_bytes: number;
};

/** How long an abort waits for the run to be gone. The manager ends it by itself after that. */
const endingTime = 10_000;

/**
 * A command that you own: you get every byte that it writes, also across a restart of the manager.
 * Read them with `for await`. The command is held up while you are a few MiB behind.
 */
export class Run implements AsyncIterable<Chunk> {
  readonly id: string;
  readonly #api: Client;
  readonly #patience: number;
  readonly #stream: RunStream;
  readonly #input = new Input();
  readonly #decoders = { stdout: textDecoder(), stderr: textDecoder() };
  readonly #unread: { chunk: Chunk; offset: number }[] = [];
  readonly #release: () => void;
  #readers = 0;
  #omitted = 0;
  #size?: [rows: number, cols: number];
  #giveUp?: ReturnType<typeof setTimeout>;
  #cancelled = false;
  #outcome?: { run: EndedRun } | { error: unknown };
  readonly #waiting: (() => void)[] = [];

  /** @internal */
  constructor(api: Client, link: Link, id: string, stdin: boolean, signal?: AbortSignal) {
    this.id = id;
    this.#api = api;
    this.#patience = link.patience;
    this.#input.ended = !stdin;
    this.#stream = attachRun(
      link,
      id,
      {
        onOutput: (data, offset, stream) => this.#receive(stream, data, offset),
        onGap: (bytes) => {
          this.#omitted += bytes;
        },
        onInputAck: (offset) => {
          this.#input.acknowledge(offset);
          this.#input.flush(this.#stream);
          this.#wake();
        },
        onState: (state) => this.#enter(state),
        onRetry: (away) => {
          // A machine is waited for however long it takes, since the run goes on there.
          if (away) {
            this.#stayPatient();
          } else {
            this.#giveUp ??= setTimeout(() => this.#settle({ error: unreachable() }), this.#patience);
          }
        },
        onEnd: (run) => {
          this.#receive("stdout");
          this.#receive("stderr");
          this.#settle({ run: { ...run, omitted_bytes: this.#omitted } as EndedRun });
        },
        onError: (error) => this.cancel(error),
      },
      { acks: true, owner: { inputOffset: () => this.#input.offset } },
    );
    const abort = () => this.cancel(signal?.reason);
    signal?.addEventListener("abort", abort, { once: true });
    this.#release = () => signal?.removeEventListener("abort", abort);
  }

  /** Leaving the loop leaves the command running, and another loop goes on where this one was. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Chunk, void, undefined> {
    this.#readers++;
    try {
      while (this.#unread.length > 0 || !this.#outcome) {
        const chunk = this.#take();
        if (chunk) {
          yield chunk;
        } else {
          await this.#change();
        }
      }
      this.#result(this.#outcome);
    } finally {
      this.#readers--;
      this.#wake();
    }
  }

  /** Waits for the end. Meanwhile it drops the output, unless a loop is reading it. */
  async wait(): Promise<EndedRun> {
    // A loop that follows this call at once misses nothing.
    await Promise.resolve();
    while (!this.#outcome) {
      if (this.#readers > 0 || !this.#take()) {
        await this.#change();
      }
    }
    return this.#result(this.#outcome);
  }

  /** Sends input, exactly once. It waits while over 1 MiB is unread. What comes after the run's end is dropped. */
  async write(data: string | Uint8Array): Promise<void> {
    if (this.#outcome) {
      return;
    }
    if (this.#input.ended) {
      throw failure("wrong_state", "the run's input has ended", "Spawn it with `stdin: true`, and write before `end`.");
    }
    this.#input.add(data);
    this.#input.flush(this.#stream);
    while (this.#input.full && !this.#outcome) {
      await this.#change();
    }
  }

  /** Ends the input. On a terminal it types Ctrl-D. */
  end(): void {
    this.#input.ended = true;
    this.#input.flush(this.#stream);
  }

  /** For a terminal. */
  resize(rows: number, cols: number): void {
    this.#size = [rows, cols];
    this.#stream.resize(rows, cols);
  }

  /** Sends a signal, such as "INT", to the run's process group. */
  async signal(signal: string): Promise<void> {
    await this.#api.POST("/v1/runs/{id}/signal", { params: { path: { id: this.id } }, body: { signal } });
  }

  /** Sends TERM and then KILL to all that the run started, and waits as `wait` does. */
  async kill(): Promise<EndedRun> {
    const killing = this.#outcome ?? this.#api.POST("/v1/runs/{id}/kill", { params: { path: { id: this.id } } });
    return (await Promise.all([this.wait(), killing]))[0];
  }

  /** @internal */
  get over(): boolean {
    return this.#cancelled || this.#outcome !== undefined;
  }

  /** @internal Ends the run, and then has its readers throw the error. */
  cancel(error: unknown): void {
    if (this.over) {
      return;
    }
    this.#cancelled = true;
    // Hanging up ends it too. The call tells when, and covers a stream that was not open.
    this.#stream.close();
    const request = { params: { path: { id: this.id } }, signal: AbortSignal.timeout(endingTime) };
    const settle = () => this.#settle({ error });
    this.#api.POST("/v1/runs/{id}/kill", request).then(settle, settle);
  }

  #stayPatient(): void {
    clearTimeout(this.#giveUp);
    this.#giveUp = undefined;
  }

  #enter(state: ConnectionState): void {
    if (state !== "reconnecting") {
      this.#stayPatient();
    }
    if (state === "open") {
      if (this.#size) {
        this.#stream.resize(...this.#size);
      }
      this.#input.rewind();
      this.#input.flush(this.#stream);
    }
  }

  /** Without data it takes what is left of a split character. */
  #receive(stream: Chunk["stream"], data?: Uint8Array, offset = 0): void {
    const text = this.#decoders[stream].decode(data, { stream: data !== undefined });
    if (data?.length || text) {
      this.#unread.push({ chunk: { stream, data: data ?? new Uint8Array(), text }, offset });
      this.#wake();
    }
  }

  #take(): Chunk | undefined {
    const next = this.#unread.shift();
    if (next) {
      this.#stream.ack(next.offset);
    }
    return next?.chunk;
  }

  #settle(outcome: { run: EndedRun } | { error: unknown }): void {
    this.#outcome ??= outcome;
    this.#stream.close();
    this.#release();
    this.#wake();
  }

  #result(outcome: { run: EndedRun } | { error: unknown }): EndedRun {
    if ("error" in outcome) {
      throw outcome.error;
    }
    return outcome.run;
  }

  #change(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) {
      resolve();
    }
  }
}
