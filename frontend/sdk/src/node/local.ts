// Finds the local manager as backend/paths does, and has the CLI start it.
import { execFile } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { mkdtemp, readFile, rm, symlink } from "node:fs/promises";
import type { Socket } from "node:net";
import { delimiter, isAbsolute, join, posix, resolve, win32 } from "node:path";
import { promisify } from "node:util";
import type { ConnectOptions } from "../connect.js";
import { failure } from "../errors.js";
import { type Dialler, dial } from "./transport.js";

const socketName = "manager.sock";
/** The least that the platforms allow. Node cuts a longer path short. */
const longestSocketPath = 103;

/** The state folder where DRAFTBOX_HOME is not set. */
export function usualState(platform: string, env: Record<string, string | undefined>): string {
  const { HOME, LOCALAPPDATA, XDG_STATE_HOME = "" } = env;
  if (platform === "win32" && LOCALAPPDATA) {
    return win32.join(LOCALAPPDATA, "draftbox");
  }
  if (platform === "darwin" && HOME) {
    return posix.join(HOME, "Library/Application Support/draftbox");
  }
  if (platform !== "win32" && platform !== "darwin") {
    const state = posix.isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : HOME && posix.join(HOME, ".local/state");
    if (state) {
      return posix.join(state, "draftbox");
    }
  }
  throw failure("unavailable", "there is no folder for Draftbox's files", "Set HOME or DRAFTBOX_HOME.");
}

function runnable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Never in the current folder, where Windows would look first and a project may have put one. */
function findProgram(): string {
  const name = process.platform === "win32" ? "draftbox.exe" : "draftbox";
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const found = folders.map((folder) => join(folder, name)).find(runnable);
  if (!found) {
    const hint = "Put its folder on PATH, or pass its path to `connect` as `program`.";
    throw failure("unavailable", "there is no `draftbox` on PATH to start the manager with", hint);
  }
  return found;
}

/** Returns the manager's process id once it listens. */
async function start(program: string, home: string | undefined): Promise<number> {
  const env = { ...process.env, DRAFTBOX_HOME: home };
  try {
    const { stdout } = await promisify(execFile)(program, ["endpoint", "--json"], { env, windowsHide: true });
    return JSON.parse(stdout).pid;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    const detail = `the manager did not start: ${stderr?.trim() || message}`;
    throw failure("unavailable", detail, "Run `draftbox doctor`.", error);
  }
}

async function dialSocket(state: string): Promise<Socket> {
  const path = join(state, socketName);
  if (Buffer.byteLength(path) <= longestSocketPath) {
    return dial({ path });
  }
  // By a link that only this user can replace. A Mac's TMPDIR takes half of the limit by itself.
  const folder = await mkdtemp("/tmp/draftbox-");
  try {
    await symlink(state, join(folder, "d"));
    return await dial({ path: join(folder, "d", socketName) });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function isOurs(pid: number | undefined): boolean {
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function localDialler(options: ConnectOptions): Dialler {
  const named = options.home || process.env.DRAFTBOX_HOME;
  const home = named ? resolve(named) : undefined;
  const state = home ?? usualState(process.platform, process.env);
  let pid: number | undefined;
  let starting: Promise<void> | undefined;

  function ensure(): Promise<void> {
    starting ??= start(options.program ?? findProgram(), home)
      .then((started) => {
        pid = started;
      })
      .finally(() => {
        starting = undefined;
      });
    return starting;
  }

  // After a crash any user can take a pipe's name, and Node cannot ask whose it is. The CLI does, so a name is
  // used only while the manager for which it vouched lives.
  async function dialPipe(): Promise<Socket> {
    if (!isOurs(pid)) {
      await ensure();
    }
    const path = await readFile(join(state, socketName), "utf8");
    if (!/^\\\\\.\\pipe\\draftbox-\w+$/.test(path)) {
      throw new Error(`${socketName} names no pipe`);
    }
    return dial({ path });
  }

  const attempt = process.platform === "win32" ? dialPipe : () => dialSocket(state);
  return () => attempt().catch(() => ensure().then(attempt));
}
