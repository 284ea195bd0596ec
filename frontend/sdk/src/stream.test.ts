// What is hard to bring about with a real manager. The UI's tests use these clients against one.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "./client";
import { attachRun, type DraftboxError, followEvents } from "./index";
import { Run } from "./run";

/** Options whose sockets the test plays, and whose server gives a plain request its path's answer, or else this one. */
async function stage(status: number, answer: object, byPath: Record<string, object> = {}) {
  const type = status === 200 ? "application/json" : "application/problem+json";
  const server = createServer(({ url = "" }, response) =>
    response.writeHead(status, { "Content-Type": type }).end(JSON.stringify(byPath[url] ?? answer)),
  );
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());

  const sockets: Socket[] = [];
  class Socket {
    readonly OPEN = 1;
    readyState = 0;
    readonly sent: (string | Uint8Array)[] = [];
    onopen?: () => void;
    onclose?: () => void;
    onmessage?: (event: { data: unknown }) => void;
    constructor(readonly url: string) {
      sockets.push(this);
    }
    send(message: string | Uint8Array) {
      this.sent.push(message);
    }
    close() {
      this.readyState = 3;
    }
    open(...messages: object[]) {
      this.readyState = 1;
      this.onopen?.();
      for (const message of messages) {
        this.onmessage?.({ data: message instanceof Uint8Array ? message.buffer : JSON.stringify(message) });
      }
    }
    drop() {
      this.close();
      this.onclose?.();
    }
  }
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const options = { endpoint, token: "t", WebSocket: Socket as unknown as typeof WebSocket };
  return { options, next: () => vi.waitUntil(() => sockets.shift(), { timeout: 30_000, interval: 5 }) };
}

const patient = { timeout: 60_000 };

test("a stream resumes after its output and gaps, and keeps no input for later", patient, async () => {
  const { options, next } = await stage(200, { state: "running" });
  const onEnd = vi.fn();
  const stream = attachRun(options, "run_1", { onEnd });
  const first = await next();
  first.open(Uint8Array.of(1, 65, 66), { type: "gap", bytes: 10 }, { type: "error", error: { code: "unavailable" } });
  expect(stream.write("lost")).toBe(false);
  (await next()).drop();
  (await next()).open({ type: "error", error: { code: "machine_unreachable" } });

  const third = await next();
  expect(third.url).toContain("offset=12&");
  third.open();
  expect(stream.write("é".repeat(40_000))).toBe(true);
  expect(third.sent.map((message) => message.length - 1)).toEqual([65_536, 80_000 - 65_536]);
  third.open({ type: "end", run: { exit_code: 3 } });
  expect(onEnd).toHaveBeenCalledWith({ exit_code: 3 });
});

test.for([
  { status: 401, answer: { status: 401, code: "unauthorized" }, attempts: 1, code: "unauthorized" },
  { status: 200, answer: { state: "ended" }, attempts: 3, code: "not_found" },
])("a stream stops at a refusal: $code", patient, async ({ status, answer, attempts, code }) => {
  const { options, next } = await stage(status, answer);
  const states: string[] = [];
  const refused = new Promise<DraftboxError>((onError) => {
    attachRun(options, "run_1", { onError, onState: (state) => states.push(state) });
  });
  for (let i = 0; i < attempts; i++) {
    (await next()).drop();
  }
  expect((await refused).code).toBe(code);
  expect(states.at(-1)).toBe("closed");
});

const podAway = () => ({
  "/v1/sandboxes/box": { machine: "farm", member: "farm.a" },
  "/v1/machines/farm.a": {
    name: "farm.a",
    state: "unreachable",
    problem: { message: "no route", hint: "Plug it in." },
  },
});

test("an ended run's stream says that its machine cannot be reached", patient, async () => {
  const { options, next } = await stage(200, { state: "ended", sandbox: "box" }, podAway());
  const refused = new Promise<DraftboxError>((onError) => attachRun(options, "run_1", { onError }));
  (await next()).drop();
  const message = "machine farm.a cannot be reached: no route";
  expect(await refused).toMatchObject({ code: "machine_unreachable", message, hint: "Plug it in." });
});

test.for(["ends", "is refused"])("a run outwaits its machine's absence, and then %s", patient, async (then) => {
  const answers = podAway();
  const { options, next } = await stage(200, { state: "running", sandbox: "box" }, answers);
  const run = new Run(createClient(options), { ...options, fetch, patience: 0 }, "run_1", false);
  (await next()).open({ type: "error", error: { code: "machine_unreachable" } });
  (await next()).drop();
  (await next()).drop();
  const last = await next();
  if (then === "ends") {
    last.open({ type: "end", run: { exit_code: 3 } });
    expect((await run.wait()).exit_code).toBe(3);
  } else {
    answers["/v1/machines/farm.a"].state = "running";
    last.drop();
    await expect(run.wait()).rejects.toMatchObject({ code: "unavailable" });
  }
});

test("events resume after the last one seen", patient, async () => {
  const { options, next } = await stage(200, {});
  const seen: number[] = [];
  const stop = followEvents(async () => options, { onEvent: ({ seq }) => seen.push(seq) });
  const first = await next();
  first.open({ seq: 7 });
  first.drop();
  const second = await next();
  expect(second.url).toMatch(/\/v1\/events\?after=7$/);
  stop();
  second.open({ seq: 8 });
  expect(seen).toEqual([7]);
});
