// What is hard to bring about with a real manager. The UI's tests use these clients against one.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { attachRun, type DraftboxError, followEvents } from "./index";

/** Options whose sockets the test plays, and whose server gives every plain request this answer. */
async function stage(status: number, answer: object) {
  const type = status === 200 ? "application/json" : "application/problem+json";
  const server = createServer((_, response) =>
    response.writeHead(status, { "Content-Type": type }).end(JSON.stringify(answer)),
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
