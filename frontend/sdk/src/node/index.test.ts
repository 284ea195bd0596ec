import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Draftbox } from "../draftbox.js";
import { connect as connectPage } from "../index.js";
import { connect, type Sandbox } from "./index.js";
import { localDialler, usualState } from "./local.js";
import { scratch } from "./scratch.js";
import { transport } from "./transport.js";

// Too long a path for a socket.
const { root, project, env, cli, close } = scratch((root) => ({ DRAFTBOX_HOME: join(root, "state".repeat(25)) }));
const patient = { timeout: 120_000 };
const ownEnv = process.env;
let draftbox: Draftbox;
let box: Sandbox;

beforeAll(async () => {
  process.env = { ...env };
  draftbox = await connect();
  box = await draftbox.create({ project, serial: true, env: { WORD: "once" } });
}, patient.timeout);

afterAll(async () => {
  process.env = ownEnv;
  await close();
}, patient.timeout);

async function runs(query: { state?: "running" } = {}) {
  return (await draftbox.api.GET("/v1/sandboxes/{name}/runs", { params: { path: { name: box.id }, query } })).data;
}

test("a run outlasts its manager, and no byte goes in or out twice", patient, async () => {
  const input = randomBytes(12 << 20);
  const output: Uint8Array[] = [];
  const pid = Number((await draftbox.api.GET("/v1/info")).data?.pid);
  const run = await box.spawn("echo $WORD >> ran; cat; exit 3", { input });
  for await (const { data } of run) {
    if (output.push(data) === 1) {
      process.kill(pid, "SIGKILL");
    }
  }
  expect(await run.wait()).toMatchObject({ exit_code: 3, omitted_bytes: 0 });
  expect(Buffer.concat(output).equals(input)).toBe(true);
  expect(await box.files.read("ran")).toBe("once\n");
  expect((await draftbox.api.GET("/v1/info")).data?.pid).not.toBe(pid);
});

test("a command whose answer is lost runs once", patient, async () => {
  const { fetch, WebSocket } = transport(localDialler({}), "");
  const seen: (string | null)[] = [];
  async function lossy(request: Request) {
    const response = await fetch(request);
    if (request.url.endsWith("/runs") && seen.push(response.headers.get("Idempotency-Replayed")) === 1) {
      await response.text();
      throw new Error("lost");
    }
    return response;
  }
  const link = { endpoint: "http://localhost", token: "", patience: patient.timeout, fetch: lossy, WebSocket };
  const same = await (await Draftbox.open(link)).get(box.name);
  expect((await same.run("echo x >> lost; cat lost")).stdout).toBe("x\n");
  expect(seen).toEqual([null, "true"]);
});

test("an abort, and a failure of input or output, end the run", patient, async () => {
  const why = new Error("enough");
  const sleeper = "sleep 600 & echo up; wait";
  const fail = () => Promise.reject(why);
  const [early, late] = [new AbortController(), new AbortController()];
  const attempts = [
    () => box.run(sleeper, { signal: AbortSignal.abort(why) }),
    () => Promise.all([box.run(sleeper, { signal: early.signal }), early.abort(why)]),
    () => box.run(sleeper, { signal: late.signal, onOutput: () => late.abort(why) }),
    () => box.run(sleeper, { onOutput: fail }),
    () => box.run("cat", { input: { [Symbol.asyncIterator]: () => ({ next: fail }) } }),
  ];
  for (const attempt of attempts) {
    await expect(attempt()).rejects.toBe(why);
    await vi.waitUntil(async () => (await runs({ state: "running" }))?.length === 0, patient);
  }

  // One that waits for its turn never starts.
  const holder = await box.spawn(["sleep", "600"]);
  await expect(box.run("touch queued", { signal: AbortSignal.timeout(1) })).rejects.toMatchObject({
    name: "TimeoutError",
  });
  await vi.waitUntil(async () => !(await box.inspect()).queued, patient);
  expect(await holder.kill()).toMatchObject({ reason: "signaled" });
  expect((await box.run("test -e queued")).exit_code).toBe(1);
});

test("output is whole text, and bounded", patient, async () => {
  const split = await box.spawn("printf '\\303'; read go; printf '\\251'; echo bad >&2", { stdin: true });
  const text = { stdout: "", stderr: "" };
  for await (const chunk of split) {
    text[chunk.stream] += chunk.text;
    await split.write("\n");
  }
  expect(text).toEqual({ stdout: "é", stderr: "bad\n" });

  const { stdout, omitted_bytes } = await box.run("head -c 20M /dev/zero; echo end");
  expect([stdout.slice(-4), stdout.length + omitted_bytes]).toEqual(["end\n", (20 << 20) + 4]);
  expect(stdout.length).toBeLessThanOrEqual(16 << 20);
  // Nobody reads this one.
  expect((await (await box.spawn("head -c 6M /dev/zero")).wait()).exit_code).toBe(0);
  expect((await box.run(["no-such-program"])).exit_code).toBe(127);
});

test("a shell is resized, and a signal is sent", patient, async () => {
  const shell = await box.terminal();
  shell.resize(40, 120);
  await shell.write("stty size; exit\n");
  let screen = "";
  for await (const { text } of shell) {
    screen += text;
  }
  expect(screen).toContain("40 120");

  const run = await box.spawn(["sleep", "600"]);
  await expect(run.write("x")).rejects.toMatchObject({ code: "wrong_state" });
  await run.signal("INT");
  expect((await run.wait()).exit_code).toBe(130);
});

test("files keep their bytes, and an empty selection is not everything", patient, async () => {
  const bytes = Uint8Array.of(0, 255, 13, 10);
  await box.files.mkdir("a & b");
  await box.files.write("a & b/#1", bytes, { mode: "600" });
  await box.files.write("a & b/empty", "");
  await box.files.write("a.txt", "\ufeffnew\r\n");
  expect(await box.files.readBytes("a & b/#1")).toEqual(bytes);
  expect([await box.files.read("a & b/empty"), await box.files.read("a.txt")]).toEqual(["", "\ufeffnew\r\n"]);
  expect((await box.files.stat("a & b")).entries).toMatchObject([{ name: "#1", mode: "600" }, { size: 0 }]);
  await expect(box.files.read("missing")).rejects.toMatchObject({ code: "not_found", status: 404 });

  await expect(box.apply({ paths: [] })).rejects.toMatchObject({ code: "invalid_request" });
  await expect(box.discard({ paths: [] })).rejects.toMatchObject({ code: "invalid_request" });
  expect((await box.changes({ paths: ["a.txt"] })).changes).toMatchObject([{ status: "M" }]);
  expect((await box.discard({ paths: ["a.txt"] })).discarded).toHaveLength(1);
  await expect(box.remove()).rejects.toMatchObject({ code: "unapplied_changes" });
});

test("a token sets the role, and its rate limit is waited out", patient, async () => {
  const token = await cli("token", "create", "--role", "viewer", "--rate", "60");
  const hasty = await connect({ token, retryFor: 0 });
  const page = await connectPage({ token, endpoint: await cli("endpoint") });
  await expect((await hasty.get(box.name)).stop()).rejects.toMatchObject({ code: "forbidden" });
  const flood = async () => {
    for (let i = 0; i < 1000; i++) {
      await hasty.list();
    }
  };
  await expect(flood()).rejects.toMatchObject({ code: "rate_limited", retryAfter: expect.any(Number) });
  expect(await page.list()).toMatchObject([{ name: box.name }]);
});

test("what may have been done is not sent again", patient, async () => {
  const methods: (string | undefined)[] = [];
  const server = createServer(({ method, socket }, response) => {
    methods.push(method);
    return method === "DELETE" ? socket.destroy() : response.writeHead(method === "GET" ? 204 : 500).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { api } = await connect({ endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, token: "t" });
  const removal = api.DELETE("/v1/sandboxes/{name}", { params: { path: { name: "x" } } });
  await expect(removal).rejects.toMatchObject({ code: "unavailable" });
  await expect(api.POST("/v1/sandboxes")).rejects.toMatchObject({ status: 500 });
  expect(methods).toEqual(["GET", "DELETE", "POST"]);
});

test.for([
  { options: { token: "" }, code: "unauthorized" },
  { options: { token: "a\nb" }, code: "unauthorized" },
  { options: { token: "wrong" }, code: "unauthorized" },
  { options: { endpoint: "not a URL", token: "t" }, code: "invalid_request" },
  { options: { home: join(root, "other"), program: join(root, "missing") }, code: "unavailable" },
])("connect refuses $options", patient, async ({ options, code }) => {
  await expect(connect(options)).rejects.toMatchObject({ code, hint: expect.stringMatching(/./) });
});

test("each platform has its usual folder", () => {
  expect(usualState("linux", { HOME: "/h", XDG_STATE_HOME: "relative" })).toBe("/h/.local/state/draftbox");
  expect(usualState("linux", { XDG_STATE_HOME: "/s" })).toBe("/s/draftbox");
  expect(usualState("darwin", { HOME: "/h" })).toBe("/h/Library/Application Support/draftbox");
  expect(usualState("win32", { LOCALAPPDATA: "C:\\L" })).toBe("C:\\L\\draftbox");
  expect(() => usualState("linux", {})).toThrow("no folder");
});
