// The package as a user gets it: packed, installed outside the checkout, and run on a real manager.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "vite";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { checkout, exec, scratch } from "./scratch.js";

const { root, project, env, cli, close } = scratch();
const sdk = join(checkout, "frontend/sdk");
const modules = join(checkout, "frontend/node_modules");
const consumer = join(root, "consumer");
const installed = join(consumer, "node_modules/@draftbox/sdk");
const read = (...path: string[]) => readFileSync(join(...path), "utf8");
const patient = { timeout: 120_000 };

function dependencies(folder: string): string[] {
  const names = Object.keys(JSON.parse(read(folder, "package.json")).dependencies ?? {});
  return names.flatMap((name) => [name, ...dependencies(join(modules, name))]);
}

beforeAll(async () => {
  const npm = (cwd: string, ...args: string[]) =>
    exec("npm", [...args, "--offline", "--no-audit", "--no-fund", "--no-update-notifier"], { cwd, env });
  mkdirSync(consumer);
  writeFileSync(join(consumer, "package.json"), '{ "type": "module" }');
  await npm(sdk, "pack", "--pack-destination", root);
  // What it depends on comes from the checkout, in place of a registry.
  for (const name of dependencies(sdk)) {
    await exec("tar", ["-cf", join(root, `${name}.tar`), "-C", modules, name], { env });
  }
  const tarballs = readdirSync(root).filter((name) => /\.(tgz|tar)$/.test(name));
  await npm(consumer, "install", "--ignore-scripts", ...tarballs.map((name) => join(root, name)));
  cpSync(join(installed, "examples"), consumer, { recursive: true });
}, patient.timeout);

afterAll(close, patient.timeout);

test("it holds what a user needs, and the manual shows the examples as they are", () => {
  expect(readdirSync(installed).sort()).toEqual(["LICENSE", "README.md", "dist", "examples", "package.json"]);
  expect(read(installed, "README.md")).toContain(read(sdk, "examples/run.mjs"));
  const manual = read(checkout, "docs/sdk.md");
  for (const name of readdirSync(join(sdk, "examples"))) {
    expect(manual).toContain(read(sdk, "examples", name));
  }
  expect(read(checkout, "backend/client/examples/run/main.go")).toContain(/```go\n(.*?)```/s.exec(manual)?.[1]);
});

test.concurrent("a consumer's types are checked", patient, async () => {
  const typed = `
    import { connect, createClient, isDraftboxError, type Schemas } from "@draftbox/sdk";
    const sandbox = await (await connect()).get("work");
    const code: number = (await sandbox.run("true")).exit_code;
    const state: Schemas["Sandbox"]["state"] = sandbox.info.state;
    // @ts-expect-error
    const wrong: number = state;
    // @ts-expect-error
    await sandbox.run("true", { timeout: code });
    // @ts-expect-error
    await createClient({ endpoint: "", token: "" }).GET("/nowhere").catch(isDraftboxError);`;
  writeFileSync(join(consumer, "typed.ts"), typed);
  symlinkSync(join(modules, "@types"), join(consumer, "node_modules/@types"));
  const options = "--noEmit --strict --allowJs --checkJs --skipLibCheck --module nodenext --lib es2022 --types node";
  const args = [join(modules, "typescript/bin/tsc"), ...options.split(" "), ...readdirSync(join(sdk, "examples"))];
  const { stdout } = await exec("node", [...args, "typed.ts"], { cwd: consumer, env }).catch((failure) => ({
    stdout: failure.stdout || failure.message,
  }));
  expect(stdout).toBe("");
});

test.concurrent("a browser's bundle has nothing of Node", patient, async () => {
  const entry = join(consumer, "page.js");
  writeFileSync(entry, 'export * from "@draftbox/sdk";');
  const loaded: string[] = [];
  await build({
    root: consumer,
    configFile: false,
    logLevel: "error",
    plugins: [{ name: "note", load: (id) => void loaded.push(id) }],
    build: { write: false, minify: false, lib: { entry, formats: ["es"] } },
  });
  expect(loaded).toContain(join(installed, "dist/run.js"));
  expect(loaded.filter((id) => /node:|browser-external|\/dist\/node\/|\/ws\//.test(id))).toEqual([]);
});

test.concurrent("the examples run", patient, async () => {
  const example = async (name: string, vars = {}) =>
    (await exec("node", [join(consumer, name)], { cwd: project, env: { ...env, ...vars } })).stdout;
  expect(readdirSync(join(sdk, "examples")).sort()).toEqual(["agent.mjs", "run.mjs", "stream.mjs"]);

  // The first has to find the usual folder, and start the manager.
  expect(await example("run.mjs")).toMatch(/^0 apple\npear\n\nhello\ndiff --git .*\+hello\n/s);
  expect(read(project, "hello.txt")).toBe("hello\n");
  expect(await example("stream.mjs")).toMatch(/^served\nAbortError\n.*30 100\r\n.*exit 3\n$/s);

  const DRAFTBOX_TOKEN = await cli("token", "create", "--role", "agent", "--project", project);
  const agent = example("agent.mjs", { DRAFTBOX_TOKEN, DRAFTBOX_ENDPOINT: await cli("endpoint") });
  const asked = vi.waitUntil(async () => JSON.parse(await cli("approvals", "--json"))[0], patient);
  const { id } = await Promise.race([asked, agent]);
  expect(existsSync(join(project, "plan.txt"))).toBe(false);
  await cli("approve", id);
  expect(await agent).toBe("first\n second\n\napproved\n");
  expect(read(project, "plan.txt")).toBe("first\n");
});
