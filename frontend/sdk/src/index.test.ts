import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, test } from "vitest";
import { createClient, DraftboxError, startMachine } from "./index";

const checkout = fileURLToPath(new URL("../../..", import.meta.url));
const program = resolve(checkout, process.env.DRAFTBOX_TEST_BIN ?? "build/bin", "draftbox");
const scratch = mkdtempSync(join(tmpdir(), "draftbox-sdk-"));
const project = join(scratch, "project");
const env = {
  PATH: process.env.PATH,
  HOME: join(scratch, "home"),
  DRAFTBOX_HOME: join(scratch, "state"),
  DRAFTBOX_LIMACTL: join(scratch, "lima/limactl"),
  STANDIN_DIR: join(scratch, "switches"),
};
mkdirSync(project);
mkdirSync(env.HOME);
mkdirSync(env.STANDIN_DIR);
writeFileSync(join(project, "a.txt"), "base\n");

const draftbox = (...args: string[]) => execFileSync(program, args, { cwd: project, env, encoding: "utf8" });
const connect = (role: string, ...flags: string[]) =>
  createClient({ endpoint: draftbox("endpoint"), token: draftbox("token", "create", "--role", role, ...flags) });

afterAll(() => {
  draftbox("rm", "-f", "work", "slow");
  draftbox("shutdown");
  rmSync(scratch, { recursive: true });
}, 60_000);

test("an agent changes a draft, and only the owner applies it", { timeout: 60_000 }, async () => {
  const agent = connect("agent", "--project", project);
  const params = { path: { name: "work" } };
  await agent.POST("/v1/sandboxes", { body: { name: "work", project } });
  const run = await agent.POST("/v1/sandboxes/{name}/runs", {
    params,
    body: { command: ["sh", "-c", "cat a.txt; cat > a.txt; touch 'b, c'"], input: "draft\n", wait: true },
  });
  expect(run.data).toMatchObject({ exit_code: 0, reason: "exited", stdout: "base\n" });

  const changes = await agent.GET("/v1/sandboxes/{name}/changes", {
    params: { ...params, query: { path: ["a.txt", "b, c"] } },
  });
  expect(changes.data?.changes.map((change) => `${change.status} ${change.path}`)).toEqual(["M a.txt", "A b, c"]);
  expect((await agent.GET("/v1/sandboxes/{name}/diff", { params, parseAs: "text" })).data).toContain("+draft");

  const refusal = agent.POST("/v1/sandboxes/{name}/apply", { params });
  await expect(refusal).rejects.toBeInstanceOf(DraftboxError);
  await expect(refusal).rejects.toMatchObject({
    status: 403,
    code: "forbidden",
    hint: expect.stringContaining("owner"),
  });
  expect(readFileSync(join(project, "a.txt"), "utf8")).toBe("base\n");
  await connect("owner").POST("/v1/sandboxes/{name}/apply", { params });
  expect(readFileSync(join(project, "a.txt"), "utf8")).toBe("draft\n");
});

test("an abort stays an abort", { timeout: 60_000 }, async () => {
  const owner = connect("owner");
  await owner.POST("/v1/sandboxes", { body: { name: "slow" } });
  const waiting = owner.POST("/v1/sandboxes/{name}/runs", {
    params: { path: { name: "slow" } },
    body: { command: ["sleep", "300"], wait: true },
    signal: AbortSignal.timeout(1),
  });
  await expect(waiting).rejects.toMatchObject({ name: "TimeoutError" });
});

test("a machine's start tells of its steps, and of why it failed", { timeout: 120_000 }, async () => {
  const build = ["build", "-o", env.DRAFTBOX_LIMACTL, "./e2e/standin"];
  execFileSync("go", build, { cwd: checkout, env: { ...process.env, CGO_ENABLED: "0" } });
  symlinkSync("limactl", join(scratch, "lima/ssh"));
  const [hold, fail] = [join(env.STANDIN_DIR, "hold-boot"), join(env.STANDIN_DIR, "fail-boot")];
  writeFileSync(hold, "");
  writeFileSync(fail, "");
  const owner = connect("owner");
  await expect(startMachine(connect("viewer"), "lima")).rejects.toMatchObject({ status: 403 });

  // The boot goes on only once it has been seen.
  const failing = startMachine(owner, "lima", {
    onProgress: ({ steps }) =>
      steps.some(({ name, state }) => name === "boot" && state === "running") && rmSync(hold, { force: true }),
  });
  await expect(failing).rejects.toBeInstanceOf(DraftboxError);
  await expect(failing).rejects.toMatchObject({
    message: expect.stringContaining("VM"),
    hint: expect.stringMatching(/./),
  });
  rmSync(fail);
  expect(await startMachine(owner, "lima")).toMatchObject({ name: "lima", state: "running" });
  await owner.DELETE("/v1/machines/{name}", { params: { path: { name: "lima" } } });
  expect((await owner.GET("/v1/machines")).data).toMatchObject([{ name: "local" }, { name: "lima", state: "absent" }]);
});

test("another server, and then none, give errors with a hint", async () => {
  const server = createServer((_, response) => response.writeHead(502).end("<html>"));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const client = createClient({ endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: "x" });
  await expect(client.GET("/v1/info")).rejects.toMatchObject({
    status: 502,
    hint: expect.stringContaining("endpoint"),
  });
  server.closeAllConnections();
  await new Promise((resolve) => server.close(resolve));
  await expect(client.GET("/v1/info")).rejects.toMatchObject({ status: 0, code: "unavailable" });
});
