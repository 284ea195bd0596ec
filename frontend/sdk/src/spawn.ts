// Starts a run, feeds it, and gathers its output.
import { body, type Client } from "./client.js";
import type { Link } from "./draftbox.js";
import { failure } from "./errors.js";
import { type Abortable, retrying } from "./retry.js";
import { type Chunk, type EndedRun, Run } from "./run.js";

/** The exact argv, or a line for `sh -c`. */
export type Command = string | readonly string[];

export interface CommandOptions extends Abortable {
  env?: Record<string, string>;
  /** Relative to the draft, or absolute in the sandbox. */
  workdir?: string;
  /** As in "30s". A run that outlasts it ends with the reason "timeout". */
  timeout?: string;
  /** All of the standard input. Without it there is none. */
  input?: string | Uint8Array | AsyncIterable<string | Uint8Array>;
}

export interface RunOptions extends CommandOptions {
  /** Gets the output as it comes. The next chunk waits for a promise that it returns, and a throw ends the run. */
  onOutput?(chunk: Chunk): unknown;
}

export interface SpawnOptions extends CommandOptions {
  /** Keeps the input open for `write`, until `end`. */
  stdin?: boolean;
}

export interface TerminalOptions extends Omit<CommandOptions, "input"> {
  command?: Command;
  rows?: number;
  cols?: number;
}

/** Of long output it has the last 16 MiB, and `omitted_bytes` counts the rest. */
export type RunResult = EndedRun & { stdout: string; stderr: string };

const mostKept = 16 << 20;
/** How long an abort waits for the answer to a start. */
const startGrace = 1000;

export function envList(env: Record<string, string> = {}): string[] {
  return Object.entries(env).map(([name, value]) => {
    if (name.includes("=")) {
      throw failure("invalid_request", "a variable's name holds '='", 'Write it as in { NAME: "value" }.');
    }
    return `${name}=${value}`;
  });
}

export async function spawn(
  api: Client,
  link: Link,
  sandbox: string,
  command: Command | undefined,
  { env, workdir, timeout, input, stdin = false, signal }: SpawnOptions,
  size?: { rows: number; cols: number },
): Promise<Run> {
  signal?.throwIfAborted();
  const open = stdin || input !== undefined;
  const argv = typeof command === "string" ? ["sh", "-c", command] : command && [...command];
  const tty = size && { ...size, tty: true, shell: !argv };
  const { id } = await withGrace(signal, (later) =>
    body(
      api.POST("/v1/sandboxes/{name}/runs", {
        params: { path: { name: sandbox } },
        body: { command: argv, env: envList(env), workdir, timeout, stdin: open, attach: true, ...tty },
        fetch: retrying(link.fetch, link.patience, signal),
        signal: later,
      }),
    ),
  );
  const run = new Run(api, link, id, open, signal);
  if (signal?.aborted) {
    run.cancel(signal.reason);
    await run.wait();
  }
  if (input !== undefined) {
    feed(run, input, stdin).catch((error) => run.cancel(error));
  }
  return run;
}

/**
 * Passes an abort on a moment later, since only the answer says which run to end. A start that takes longer waits
 * for its turn or its machine, and the manager drops it when we hang up.
 */
async function withGrace<T>(signal: AbortSignal | undefined, start: (later: AbortSignal) => Promise<T>): Promise<T> {
  const later = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const abort = () => {
    timer = setTimeout(() => later.abort(), startGrace);
  };
  signal?.addEventListener("abort", abort, { once: true });
  try {
    return await start(later.signal);
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

async function feed(run: Run, input: NonNullable<CommandOptions["input"]>, keepOpen: boolean): Promise<void> {
  if (typeof input === "string" || ArrayBuffer.isView(input)) {
    await run.write(input);
  } else {
    for await (const piece of input) {
      if (run.over) {
        return;
      }
      await run.write(piece);
    }
  }
  if (!keepOpen) {
    run.end();
  }
}

export async function collect(run: Run, { onOutput }: RunOptions): Promise<RunResult> {
  const kept: { stream: Chunk["stream"]; text: string; bytes: number }[] = [];
  let keptBytes = 0;
  let dropped = 0;
  try {
    for await (const chunk of run) {
      kept.push({ stream: chunk.stream, text: chunk.text, bytes: chunk.data.length });
      keptBytes += chunk.data.length;
      while (keptBytes - dropped > mostKept) {
        dropped += kept.shift()?.bytes ?? 0;
      }
      await onOutput?.(chunk);
    }
  } catch (error) {
    run.cancel(error);
    await run.wait();
    throw error;
  }
  const ended = await run.wait();
  const text = (of: Chunk["stream"]) => kept.map(({ stream, text }) => (stream === of ? text : "")).join("");
  return { ...ended, stdout: text("stdout"), stderr: text("stderr"), omitted_bytes: ended.omitted_bytes + dropped };
}
