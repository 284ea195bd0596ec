import { body, type Client } from "./client.js";
import type { Link } from "./draftbox.js";
import { DraftboxError, failure, isDraftboxError } from "./errors.js";
import { Files, readAll, textDecoder } from "./files.js";
import type { Schemas } from "./index.js";
import { type Abortable, sleep } from "./retry.js";
import type { Run } from "./run.js";
import {
  type Command,
  collect,
  type RunOptions,
  type RunResult,
  type SpawnOptions,
  spawn,
  type TerminalOptions,
} from "./spawn.js";

interface Narrowed extends Abortable {
  /** Files or folders, relative to the project. Without it, everything. */
  paths?: string[];
}

/** The API takes no paths for all, but a list that came out empty must not apply or discard everything. */
function checkSelection({ paths, hunks }: Schemas["Selection"]): void {
  if (paths?.length === 0 && !hunks?.length) {
    throw failure("invalid_request", "the list of paths is empty", "Leave it out to select everything.");
  }
}

/** A sandbox, held by its id, so that a later one of the same name is never taken for it. */
export class Sandbox {
  readonly id: string;
  readonly name: string;
  /** As it was when this object was made. `inspect` gets it afresh. */
  readonly info: Schemas["Sandbox"];
  readonly files: Files;
  readonly #api: Client;
  readonly #link: Link;
  readonly #params: { path: { name: string } };

  /** @internal */
  constructor(api: Client, link: Link, info: Schemas["Sandbox"]) {
    this.id = info.id;
    this.name = info.name;
    this.info = info;
    this.files = new Files(api, info.id);
    this.#api = api;
    this.#link = link;
    this.#params = { path: { name: info.id } };
  }

  inspect({ signal }: Abortable = {}): Promise<Schemas["Sandbox"]> {
    return body(this.#api.GET("/v1/sandboxes/{name}", { params: this.#params, signal }));
  }

  /** Runs a command to its end. One that fails is no error: see its `exit_code`. */
  async run(command: Command, options: RunOptions = {}): Promise<RunResult> {
    return collect(await this.spawn(command, options), options);
  }

  /** Starts a command. It ends when your program does, if not before. */
  spawn(command: Command, options: SpawnOptions = {}): Promise<Run> {
    return spawn(this.#api, this.#link, this.id, command, options);
  }

  /** Starts a command, or else the user's shell, on a terminal. */
  terminal({ command, rows = 24, cols = 80, ...options }: TerminalOptions = {}): Promise<Run> {
    return spawn(this.#api, this.#link, this.id, command, { ...options, stdin: true }, { rows, cols });
  }

  /** How the draft differs from the project. */
  changes({ paths, signal }: Narrowed = {}): Promise<Schemas["Changes"]> {
    const params = { ...this.#params, query: { path: paths } };
    return body(this.#api.GET("/v1/sandboxes/{name}/changes", { params, signal }));
  }

  /** The changes as a patch. Bytes that are not UTF-8 become U+FFFD. */
  async diff({ paths, signal }: Narrowed = {}): Promise<string> {
    const params = { ...this.#params, query: { path: paths } };
    const reply = this.#api.GET("/v1/sandboxes/{name}/diff", { params, signal, parseAs: "stream" });
    return textDecoder().decode(await readAll(reply, "the patch", signal));
  }

  /** Writes changes to the project. For the owner only. */
  async apply({ signal, ...selection }: Schemas["Selection"] & Abortable = {}): Promise<Schemas["ApplyResult"]> {
    checkSelection(selection);
    return body(this.#api.POST("/v1/sandboxes/{name}/apply", { params: this.#params, body: selection, signal }));
  }

  /**
   * Asks a person to apply the draft as it is now, and waits for the answer: see its `state`. It throws if an
   * approved apply fails. An abort ends the wait, and leaves the question.
   */
  async askToApply({ paths, note, signal }: Narrowed & { note?: string } = {}): Promise<Schemas["Approval"]> {
    checkSelection({ paths });
    const ask = { params: this.#params, body: { kind: "apply" as const, paths, note }, signal };
    let approval: Schemas["Approval"] = await body(this.#api.POST("/v1/sandboxes/{name}/approvals", ask));
    const params = { path: { id: approval.id }, query: { wait: true } };
    while (approval.state === "waiting") {
      try {
        approval = await body(this.#api.GET("/v1/approvals/{id}", { params, signal }));
      } catch (error) {
        // The question outlasts a manager that is stopping.
        if (!isDraftboxError(error, "unavailable") || error.status === 0) {
          throw error;
        }
      }
      if (approval.state === "waiting") {
        await sleep(200, signal);
      }
    }
    if (approval.error) {
      throw new DraftboxError(approval.error);
    }
    return approval;
  }

  /** Takes changes out of the draft. */
  async discard({ signal, ...selection }: Schemas["Selection"] & Abortable = {}): Promise<Schemas["DiscardResult"]> {
    checkSelection(selection);
    return body(this.#api.POST("/v1/sandboxes/{name}/discard", { params: this.#params, body: selection, signal }));
  }

  /** Takes a snapshot that stays until it is removed. Without a name, one is made up. */
  snapshot(name?: string, { signal }: Abortable = {}): Promise<Schemas["Snapshot"]> {
    return body(this.#api.POST("/v1/sandboxes/{name}/snapshots", { params: this.#params, body: { name }, signal }));
  }

  /** Newest first. */
  snapshots({ signal }: Abortable = {}): Promise<Schemas["Snapshot"][]> {
    return body(this.#api.GET("/v1/sandboxes/{name}/snapshots", { params: this.#params, signal }));
  }

  /** Ends the sandbox's processes, and puts it back as it was at the snapshot of that name or id. */
  restore(snapshot: string, { signal }: Abortable = {}): Promise<Schemas["RestoreResult"]> {
    const params = { path: { name: this.id, snapshot } };
    return body(this.#api.POST("/v1/sandboxes/{name}/snapshots/{snapshot}/restore", { params, signal }));
  }

  /** Makes a sandbox from this one as it is now, or as it was at a `snapshot`. */
  async fork({ signal, ...fork }: Schemas["Fork"] & Abortable = {}): Promise<Sandbox> {
    const reply = this.#api.POST("/v1/sandboxes/{name}/fork", { params: this.#params, body: fork, signal });
    return new Sandbox(this.#api, this.#link, await body(reply));
  }

  /** The ports on which it listens, and those that are forwarded. */
  ports({ signal }: Abortable = {}): Promise<Schemas["Port"][]> {
    return body(this.#api.GET("/v1/sandboxes/{name}/ports", { params: this.#params, signal }));
  }

  /** Serves one of its ports on the host's loopback, at the `url` of the result. */
  async forward(
    port: number,
    { signal, ...rest }: Omit<Schemas["Forward"], "port"> & Abortable = {},
  ): Promise<Schemas["Port"] & { url: string }> {
    const request = { params: this.#params, body: { ...rest, port }, signal };
    return (await body(this.#api.POST("/v1/sandboxes/{name}/ports", request))) as Schemas["Port"] & { url: string };
  }

  /** Ends its processes and keeps its draft. The next command starts it again. */
  async stop({ signal }: Abortable = {}): Promise<void> {
    await this.#api.POST("/v1/sandboxes/{name}/stop", { params: this.#params, signal });
  }

  /** Without `force` it refuses a draft with unapplied changes. */
  async remove({ force, signal }: { force?: boolean } & Abortable = {}): Promise<void> {
    await this.#api.DELETE("/v1/sandboxes/{name}", { params: { ...this.#params, query: { force } }, signal });
  }
}
