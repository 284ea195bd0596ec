// For tests: a Draftbox of its own, with a project and a clean environment.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const exec = promisify(execFile);
export const checkout = fileURLToPath(new URL("../../../..", import.meta.url));
const programs = resolve(checkout, process.env.DRAFTBOX_TEST_BIN ?? "build/bin");

/** `vars` gives further variables for the scratch folder. */
export function scratch(vars: (root: string) => Record<string, string> = () => ({})) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "draftbox-sdk-")));
  const project = join(root, "project");
  const PATH = `${programs}:${dirname(process.execPath)}:/usr/bin:/bin`;
  const env = { PATH, HOME: join(root, "home"), ...vars(root) };
  mkdirSync(project);
  mkdirSync(env.HOME);
  writeFileSync(join(project, "a.txt"), "base\n");
  const cli = async (...args: string[]) => (await exec("draftbox", args, { cwd: project, env })).stdout;
  async function close() {
    // After a crash, only a new manager can end the guest.
    await cli("endpoint");
    await cli("shutdown");
    // Overlays leave folders that even their owner cannot enter.
    await exec("sh", ["-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', root], { env });
  }
  return { root, project, env, cli, close };
}
