// One Draftbox of its own for each test: the real programs, with a scratch HOME.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type Client, createClient } from "@draftbox/sdk";
import { expect, type Page } from "@playwright/test";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
const programs = resolve(checkout, process.env.DRAFTBOX_TEST_BIN ?? "build/bin");
const exec = promisify(execFile);

export class World {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "dbx-")));
  readonly home = join(this.root, "home");
  readonly state = join(this.root, "state");
  readonly env = {
    PATH: "/usr/local/bin:/usr/bin:/bin",
    HOME: this.home,
    DRAFTBOX_HOME: this.state,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
  };
  readonly program = join(programs, "draftbox");
  #api?: Client;
  #ownPort?: Promise<unknown>;

  constructor() {
    mkdirSync(this.home);
  }

  /** A manager keeps to its last port. On the usual one, another test's would move in during a restart. */
  async #takePort(): Promise<void> {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address() as AddressInfo;
    await once(probe.close(), "close");
    await exec(join(programs, "draftboxd"), ["--port", `${port}`, "--idle-exit", "1ms"], { env: this.env });
  }

  /** Runs the CLI, and returns its output. It throws unless that exits 0. */
  async cli(...args: string[]): Promise<string> {
    this.#ownPort ??= this.#takePort();
    await this.#ownPort;
    return (await exec(this.program, args, { cwd: this.home, env: this.env, maxBuffer: 64 << 20 })).stdout;
  }

  /** Runs a script in a sandbox. */
  sh(sandbox: string, script: string): Promise<string> {
    return this.cli("exec", sandbox, "--", "sh", "-c", script);
  }

  /** Makes a git repository in the home folder, with these files committed. */
  async project(
    name: string,
    files: Record<string, string | Uint8Array> = { "README.md": "# Hello\n" },
  ): Promise<string> {
    const project = join(this.home, name);
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(project, path)), { recursive: true });
      writeFileSync(join(project, path), content);
    }
    const script =
      "git init -q -b main && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Start";
    await exec("sh", ["-c", script], { cwd: project, env: this.env });
    return project;
  }

  /** Runs git on the host. */
  async git(project: string, ...args: string[]): Promise<string> {
    return (await exec("git", args, { cwd: project, env: this.env })).stdout;
  }

  /** Puts a stand-in for VS Code on the PATH of a world that has not started. It notes its arguments in a file. */
  editor(): string {
    const [bin, noted] = [join(this.root, "editor"), join(this.root, "opened")];
    mkdirSync(bin);
    writeFileSync(noted, "");
    writeFileSync(join(bin, "code"), `#!/bin/sh\necho "$@" > '${noted}'\n`, { mode: 0o755 });
    this.env.PATH = `${bin}:${this.env.PATH}`;
    return noted;
  }

  read(...path: string[]): string {
    return readFileSync(join(...path), "utf8");
  }

  async create(name: string, project: string, ...options: string[]): Promise<void> {
    await this.cli("create", "--name", name, "--project", project, ...options);
  }

  /** The owner's client. */
  async api(): Promise<Client> {
    this.#api ??= createClient({
      endpoint: await this.cli("endpoint"),
      token: await this.cli("token", "create", "--role", "owner", "--name", "tests"),
    });
    return this.#api;
  }

  /** Signs a page in as a user does, and leaves it at a route. */
  async open(page: Page, route = "/"): Promise<void> {
    await page.goto(`${(await this.cli("ui", "--print")).trim()}&next=${encodeURIComponent(route)}`);
    await expect(page.getByRole("navigation", { name: "Main" })).toBeVisible();
  }

  /** Opens a page with stand-ins for the app's bindings. Its folder picker, which no test can drive, gives `picked`. */
  async openAsApp(page: Page, picked = ""): Promise<void> {
    const endpoint = (await this.cli("endpoint")).trim();
    const token = (await this.cli("token", "create", "--role", "owner")).trim();
    await page.addInitScript(
      ({ picked, ...connection }) => {
        const Desktop = {
          Connect: async () => connection,
          InitialRoute: async () => "/",
          SetFocused: async () => {},
          PickFolder: async () => picked,
        };
        Object.assign(window, { go: { main: { Desktop } } });
      },
      { picked, endpoint, token },
    );
    await page.goto(endpoint);
  }

  /** Ends the manager as a crash would. The next command starts another. */
  async killManager(): Promise<void> {
    const api = await this.api();
    const { data } = await api.GET("/v1/info");
    process.kill(Number(data?.pid), "SIGKILL");
    await expect.poll(() => api.GET("/healthz").catch(() => "gone")).toBe("gone");
  }

  async close(): Promise<void> {
    // After a crash, only a new manager can end the guest.
    await this.cli("endpoint");
    await this.cli("shutdown");
    // Overlays leave folders that even their owner cannot enter.
    await exec("sh", ["-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', this.root]);
  }
}
