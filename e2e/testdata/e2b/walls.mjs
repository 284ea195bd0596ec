import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, test } from "node:test";
import { Sandbox } from "e2b";
import { ask, askInside, draftbox, draftboxJSON, fails, ids, managerHost, output, request, until } from "./help.mjs";

const newKey = (...flags) => draftboxJSON("token", "create", "--role", "agent", ...flags);

const server = `require("http")
  .createServer(async (req, res) => res.writeHead(201, { "x-from": "inside" }).end([req.method, req.url, ...(await req.toArray())].join(" ")))
  .on("upgrade", (_, socket) => socket.write("HTTP/1.1 101 Switching\\r\\nConnection: upgrade\\r\\nUpgrade: echo\\r\\n\\r\\n") && socket.pipe(socket))
  .listen(3000, "127.0.0.1", () => console.log("listening"))`;

async function serve(sandbox) {
  await sandbox.files.write("server.cjs", server);
  const handle = await sandbox.commands.run("node server.cjs", { background: true, timeoutMs: 0 });
  await until("the server", () => handle.stdout);
  return handle;
}

describe("ports, keys and approvals", () => {
  test("getHost reaches a port, on an origin of its own", async () => {
    const sandbox = await Sandbox.create({ allowInternetAccess: false });
    const host = sandbox.getHost(3000);
    assert.match(new URL(`http://${host}`).hostname, /^3000-e2b-\w+\.[0-9a-f]{48}\.localhost$/);
    assert.match((await ask(host, "/")).body, /no HTTP server answers on port 3000/);
    await serve(sandbox);
    const answer = await ask(host, "/v1/info?a=1;b", { method: "POST", body: "sent" });
    assert.deepEqual([answer.status, answer.headers["x-from"], answer.body], [201, "inside", "POST /v1/info?a=1;b sent"]);

    const [, socket] = await once(request(host, "/", { headers: { connection: "upgrade", upgrade: "echo" } }).end(), "upgrade");
    socket.write("ping");
    assert.equal(String((await once(socket, "data"))[0]), "ping");
    socket.destroy();

    const inside = (headers) => askInside(sandbox.sandboxId, sandbox.envdAccessToken, "/health", { headers });
    assert.equal((await inside({})).status, 204);
    assert.equal((await inside({ "e2b-sandbox-port": "3000" })).status, 501);
    assert.equal((await inside({ origin: `http://${host}` })).status, 403);
    assert.equal((await inside({ host: "rebound.example" })).status, 403);
    const keyed = { "x-api-key": process.env.E2B_API_KEY };
    assert.equal((await ask(managerHost(), "/e2b/v2/sandboxes", { headers: { ...keyed, origin: `http://${host}` } })).status, 403);
    assert.equal((await ask(host.replace(".localhost", ".example"), "/")).status, 403);
    await sandbox.pause();
    assert.equal((await ask(host, "/")).status, 502);
    await sandbox.kill();
  });

  test("one key cannot reach another's sandboxes", async () => {
    const other = await newKey();
    const as = { apiKey: other.token };
    const [mine, theirs] = [await Sandbox.create(), await Sandbox.create(as)];
    const id = mine.sandboxId;
    const running = await serve(mine);
    assert.deepEqual([await ids(Sandbox.list()), await ids(Sandbox.list(as))], [[id], [theirs.sandboxId]]);
    for (const name of [id, (await draftboxJSON("inspect", id)).id]) {
      for (const call of ["connect", "getInfo", "pause", "getMetrics"]) await fails(Sandbox[call](name, as), "SandboxNotFoundError");
      await fails(Sandbox.setTimeout(name, 1000, as), "SandboxNotFoundError");
      assert.equal(await Sandbox.kill(name, as), false);
      assert.equal((await ask(managerHost(), `/v1/sandboxes/${name}`, { headers: { authorization: `Bearer ${other.token}` } })).status, 404);
    }
    const portPass = mine.sandboxDomain.split(".")[0];
    for (const envdAccessToken of [theirs.envdAccessToken, other.token, portPass, undefined]) {
      const forged = new Sandbox({ ...as, sandboxId: id, envdVersion: "0.6.4", envdAccessToken });
      assert.equal(await forged.isRunning(), false);
      await fails(forged.commands.run("true"), "SandboxNotFoundError");
      await fails(forged.commands.kill(running.pid), "TimeoutError");
      await fails(forged.files.read("server.cjs"), "TimeoutError");
      await fails(forged.files.write("server.cjs", ""), "TimeoutError");
    }
    assert.equal(await theirs.commands.kill(running.pid), false);
    await fails(theirs.commands.connect(running.pid), "NotFoundError");
    assert.equal((await ask(`3000-${id}.${theirs.sandboxDomain}`, "/")).status, 502);
    assert.equal((await ask(`3000-${id}.localhost:${new URL(process.env.E2B_API_URL).port}`, "/")).status, 502);
    await fails(Sandbox.list({ apiKey: mine.envdAccessToken }).nextItems(), "AuthenticationError");
    assert.equal((await ask(mine.getHost(3000), "/")).status, 201);
    await mine.kill();

    // All that stands in for a key ends with it.
    const waiting = await theirs.commands.run("sleep 600", { background: true });
    await draftbox("token", "rm", other.id);
    await fails(waiting.wait(), "AuthenticationError", /revoked/);
    await fails(theirs.commands.run("true"), "AuthenticationError", /revoked/);
    await fails(theirs.files.read("x"), "AuthenticationError");
    await fails(theirs.getInfo(), "AuthenticationError");
    assert.equal((await ask(theirs.getHost(3000), "/")).status, 401);
    await draftbox("rm", "-f", theirs.sandboxId);
  });

  test("only an agent's token is a key, and its rate holds", async () => {
    for (const role of ["owner", "viewer"]) {
      await fails(Sandbox.create({ apiKey: await draftbox("token", "create", "--role", role) }), "SandboxError", /403.*agent role/);
    }
    const sandbox = await Sandbox.create({ apiKey: (await newKey("--rate", "1")).token, retries: 0 });
    await fails(sandbox.getInfo(), "RateLimitError", /1 request a minute/);
    await fails(sandbox.commands.run("true"), "RateLimitError");
    await fails(sandbox.files.read("x"), "RateLimitError");
    await draftbox("rm", "-f", sandbox.sandboxId);
  });

  test("a command that must ask waits for a person", async (t) => {
    const sandbox = await Sandbox.create("careful");
    await assert.rejects(sandbox.commands.run("touch unwatched"), { exitCode: 126, message: /draftbox allow/ });
    const watcher = spawn("draftbox", ["approvals", "--watch", "--json"]);
    t.after(() => watcher.kill() && once(watcher, "exit"));
    await once(watcher.stderr, "data");
    const asked = () => until("the question", async () => (await draftboxJSON("approvals"))[0]);

    const approved = await sandbox.commands.run("touch approved", { background: true });
    const question = await asked();
    assert.deepEqual([question.sandbox, question.asked_as.name], [sandbox.sandboxId, "e2b"]);
    assert.equal(await sandbox.files.exists("approved"), false);
    await draftbox("approve", question.id);
    await approved.wait();

    const denied = await sandbox.commands.run("touch denied", { background: true });
    await draftbox("deny", (await asked()).id, "--reason", "not today");
    await assert.rejects(denied.wait(), { exitCode: 126, message: /not today/ });

    await fails(sandbox.commands.run("touch late", { timeoutMs: 500 }), "TimeoutError");
    await until("the command to give up", async () => (await sandbox.commands.list()).length === 0);
    assert.equal(await output(sandbox, "ls approved denied late unwatched 2>/dev/null || true"), "approved\n");
    await sandbox.kill();
  });

  test("a sandbox outlives the manager, with its metadata and its timeout", async () => {
    const [sandbox, ending] = [await Sandbox.create({ metadata: { a: "b" } }), await Sandbox.create()];
    await sandbox.setTimeout(1_000_000);
    const before = await sandbox.getInfo();
    const reading = await sandbox.commands.run("read a; echo got $a", { background: true, stdin: true, timeoutMs: 0 });
    await reading.disconnect();
    await ending.setTimeout(1000);
    const { pid } = await draftboxJSON("endpoint");
    process.kill(pid, "SIGKILL");
    await until("a new manager", async () => (await draftboxJSON("endpoint").catch(() => ({ pid }))).pid !== pid);
    // Another test's manager may have taken the port meanwhile.
    const vars = await draftboxJSON("endpoint", "--e2b");
    assert.equal(vars.E2B_API_KEY, process.env.E2B_API_KEY);
    Object.assign(process.env, vars);

    const again = await Sandbox.connect(sandbox.sandboxId);
    const after = await again.getInfo();
    assert.deepEqual([after.metadata, after.endAt, again.envdAccessToken], [{ a: "b" }, before.endAt, sandbox.envdAccessToken]);
    assert.deepEqual((await again.commands.list())[0].args, ["-l", "-c", "read a; echo got $a"]);
    const handle = await again.commands.connect(reading.pid);
    await handle.sendStdin("it\n");
    assert.equal((await handle.wait()).stdout, "got it\n");
    await until("the other's end", async () => (await ids(Sandbox.list())).length === 1);
    await again.kill();
  });
});
