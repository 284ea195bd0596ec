import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Sandbox, Secret, Template, Volume } from "e2b";
import { ask, draftbox, draftboxJSON, fails, ids, managerHost, output, until } from "./help.mjs";

const secondsLeft = async (sandbox) => ((await sandbox.getInfo()).endAt - Date.now()) / 1000;

describe("sandboxes", () => {
  test("create, getInfo, isRunning and kill", async () => {
    const metadata = { job: "a b&c=d", näme: "</script>" };
    const sandbox = await Sandbox.create({ metadata, envs: { GREETING: "it's $HOME" }, timeoutMs: 600_000 });
    assert.equal(await output(sandbox, 'echo "$GREETING"'), "it's $HOME\n");
    assert.equal(await sandbox.isRunning(), true);
    const info = await sandbox.getInfo();
    assert.deepEqual([info.sandboxId, info.templateId, info.state, info.metadata], [sandbox.sandboxId, "base", "running", metadata]);
    assert.ok(info.endAt - info.startedAt >= 600_000 && info.endAt - Date.now() <= 600_000);

    const shown = await draftboxJSON("inspect", sandbox.sandboxId);
    assert.deepEqual([shown.project, shown.profile, shown.net, shown.created_as], ["", "standard", "ask", { role: "agent", name: "e2b" }]);
    assert.equal(new Date(shown.expires_at).getTime(), info.endAt.getTime());

    const running = await sandbox.commands.run("sleep 600", { background: true });
    assert.equal(await sandbox.kill(), true);
    await fails(running.wait(), "TimeoutError", /paused or gone/);
    assert.equal(await sandbox.isRunning(), false);
    assert.equal(await sandbox.kill(), false);
    for (const call of ["getInfo", "connect", "pause", "getMetrics"]) await fails(sandbox[call](), "SandboxNotFoundError");
    await fails(sandbox.setTimeout(5000), "SandboxNotFoundError");
    await fails(sandbox.commands.run("true"), "SandboxNotFoundError");
    await fails(sandbox.files.read("x"), "TimeoutError", /paused or gone/);
    await fails(sandbox.files.list("."), "TimeoutError", /paused or gone/);
    assert.ok(!(await draftbox("ls")).includes(sandbox.sandboxId));
  });

  test("a template is a profile", async () => {
    const sandbox = await Sandbox.create("strict");
    assert.equal((await sandbox.getInfo()).allowInternetAccess, false);
    assert.equal(await output(sandbox, "echo read"), "read\n");
    await assert.rejects(sandbox.commands.run("mkdir made"), { name: "CommandExitError", exitCode: 126, message: /refused/ });
    await sandbox.files.write("kept", "x");
    await fails(sandbox.files.remove("kept"), "SandboxError", /permission_denied.*refused/);
    await sandbox.kill();
  });

  test("a template is an image", async () => {
    const bare = await Sandbox.create("bare");
    await bare.files.write("/opt/app/note", "anywhere");
    const script = 'echo mine >here; echo "$EUID $HOME $PWD $(</opt/app/note) $(</home/user/here)"';
    assert.equal(await output(bare, script, { user: "root" }), "0 /home/user /home/user anywhere mine\n");
    const furnished = await Sandbox.create("furnished:latest");
    assert.equal(await furnished.files.read("shipped"), "in the image");
    await Promise.all([bare.kill(), furnished.kill()]);
  });

  test("allowInternetAccess false leaves no network", async () => {
    const sandbox = await Sandbox.create({ allowInternetAccess: false });
    assert.equal((await draftboxJSON("inspect", sandbox.sandboxId)).net, "none");
    await sandbox.kill();
  });

  test("a bad create says why, and leaves nothing", async () => {
    await fails(Sandbox.create("absent"), "SandboxError", /404.*"absent" is neither a profile nor an image/);
    await fails(Sandbox.create("../etc/passwd"), "SandboxError", /neither a profile nor an image/);
    await fails(Sandbox.create("broken"), "SandboxError", /400.*broken\.yaml/);
    await fails(Sandbox.create("dev"), "SandboxError", /403.*wider than the ceiling/);
    await fails(Sandbox.create({ envs: { "A=B": "c" } }), "SandboxError", /400.*holds an =/);
    await fails(Sandbox.create({ envs: { A: 1 } }), "SandboxError", /400.*envVars/);
    await fails(Sandbox.create({ metadata: { big: "x".repeat(70_000) } }), "SandboxError", /413.*64 KiB/);
    await fails(Sandbox.create({ timeoutMs: 40 * 86_400_000 }), "SandboxError", /400.*30 days/);
    await fails(Sandbox.create({ apiKey: "e2b_made_up" }), "AuthenticationError", /draftbox endpoint --e2b/);
    assert.deepEqual(await draftboxJSON("ls"), []);
  });

  test("list filters and pages", async () => {
    const made = [];
    for (const [template, team] of [["base", "red & blue%"], ["strict", "red & blue%"], ["base", "green"]]) {
      made.push(await Sandbox.create(template, { metadata: { "the team": team } }));
    }
    const [a, b, c] = made.map((sandbox) => sandbox.sandboxId);
    await made[0].pause();
    const list = (query, more) => ids(Sandbox.list({ query, ...more }));
    assert.deepEqual(await list(), [c, b, a]);
    assert.deepEqual(await list({}, { order: "asc" }), [a, b, c]);
    assert.deepEqual(await list({ metadata: { "the team": "red & blue%" } }), [b, a]);
    assert.deepEqual(await list({ metadata: { "the team": "green", other: "" } }), []);
    assert.deepEqual(await list({ state: ["paused"] }), [a]);
    assert.deepEqual(await list({ state: ["running", "paused"], template: "base" }), [c, a]);
    assert.deepEqual(await list({ startedAfter: (await made[1].getInfo()).startedAt }), [c, b]);
    await fails(list({ state: ["asleep"] }), "SandboxError", /400.*running, paused/);
    await fails(list({}, { nextToken: "junk" }), "SandboxError", /400.*nextToken/);

    const pages = Sandbox.list({ limit: 2 });
    assert.deepEqual(await ids(pages), [c, b]);
    await made[1].kill();
    assert.deepEqual([await ids(pages), pages.hasNext], [[a], false]);
    await Promise.all([made[0].kill(), made[2].kill()]);
  });

  test("pause keeps files, and connect resumes", async () => {
    const sandbox = await Sandbox.create({ timeoutMs: 3_600_000, envs: { KEPT: "yes" } });
    await sandbox.commands.run("echo home >a; echo tmp >/tmp/b");
    const running = await sandbox.commands.run("sleep 600", { background: true });
    await Sandbox.connect(sandbox.sandboxId, { timeoutMs: 1000 });
    assert.ok((await secondsLeft(sandbox)) > 3000, "connect never shortens a running sandbox's time");

    await fails(sandbox.pause({ keepMemory: true }), "SandboxError", /501.*keeps only files/);
    assert.deepEqual([await sandbox.pause(), await sandbox.pause()], [true, false]);
    await fails(running.wait(), "TimeoutError");
    assert.deepEqual([await sandbox.isRunning(), (await sandbox.getInfo()).state], [false, "paused"]);
    assert.equal((await draftboxJSON("inspect", sandbox.sandboxId)).expires_at, undefined);
    await fails(sandbox.commands.run("true"), "SandboxNotFoundError");
    await fails(sandbox.setTimeout(5000), "SandboxError", /is paused/);

    const again = await Sandbox.connect(sandbox.sandboxId, { timeoutMs: 900_000 });
    assert.ok((await secondsLeft(again)) <= 900);
    assert.equal(await output(again, "cat a /tmp/b; echo $KEPT"), "home\ntmp\nyes\n");
    assert.deepEqual(await sandbox.commands.list(), []);
    await again.kill();
  });

  test("at its timeout a sandbox goes or pauses, and a fork of it stays", async () => {
    const [goes, pauses] = await Promise.all([Sandbox.create(), Sandbox.create({ lifecycle: { onTimeout: "pause" } })]);
    await goes.setTimeout(7_200_000);
    assert.ok((await secondsLeft(goes)) > 7000);
    await fails(goes.setTimeout(-5000), "SandboxError", /400.*out of range/);
    await goes.files.write("note", "forked");
    await draftbox("fork", goes.sandboxId, "copy");
    await Promise.all([goes.setTimeout(1), pauses.setTimeout(1)]);
    await until("the removal", async () => !(await ids(Sandbox.list())).includes(goes.sandboxId));
    await until("the pause", async () => (await pauses.getInfo()).state === "paused");
    assert.equal(await draftbox("exec", "copy", "--", "cat", "/home/user/note"), "forked");
    assert.equal((await draftboxJSON("inspect", "copy")).expires_at, undefined);
    await Promise.all([pauses.kill(), draftbox("rm", "-f", "copy")]);
  });

  test("getMetrics", async () => {
    const sandbox = await Sandbox.create();
    await sandbox.files.write("big", new Uint8Array(1 << 20).buffer);
    const last = (await sandbox.getMetrics()).at(-1);
    assert.ok(last.diskUsed >= 1 << 20 && last.diskTotal > last.diskUsed && last.timestamp <= new Date(), JSON.stringify(last));
    assert.deepEqual(await sandbox.getMetrics({ end: new Date(1e9) }), []);
    await sandbox.kill();
  });

  test("all else is a clear error", async () => {
    const sandbox = await Sandbox.create();
    const calls = {
      forks: () => sandbox.fork(),
      snapshots: () => sandbox.createSnapshot(),
      "E2B's snapshots": () => sandbox.listSnapshots().nextItems(),
      network: () => sandbox.updateNetwork({ allowInternetAccess: false }),
      "network option": () => Sandbox.create({ network: { denyOut: ["0.0.0.0/0"] } }),
      mcp: () => Sandbox.create({ mcp: {} }),
      autoResume: () => Sandbox.create({ lifecycle: { onTimeout: "pause", autoResume: true } }),
      "E2B's volumes": () => Sandbox.create({ volumeMounts: { "/data": "data" } }),
      volumes: () => Volume.create("data"),
      secrets: () => Secret.list().nextItems(),
      templates: () => Template.exists("any"),
      "metadata on files": () => sandbox.files.write("a", "b", { metadata: { k: "v" } }),
    };
    for (const [what, call] of Object.entries(calls)) {
      await assert.rejects(call(), { message: new RegExp(`Draftbox does not support .*${what}`) });
    }
    const signed = new URL(await sandbox.downloadUrl("a"));
    assert.match((await ask(signed.host, signed.pathname + signed.search)).body, /does not support signed URLs/);

    const create = (body) => ask(managerHost(), "/e2b/sandboxes", { method: "POST", headers: { "x-api-key": process.env.E2B_API_KEY }, body });
    assert.match((await create('{"tomorrow": 1}')).body, /unknown field/);
    assert.equal((await create("{")).status, 400);
    assert.equal((await create(" ".repeat(9 << 20))).status, 413);
    const older = await create('\ufeff{"templateID": "base", "secure": true, "timeout": 60}\r\n');
    assert.equal(await Sandbox.kill(JSON.parse(older.body).sandboxID), true);
    await sandbox.kill();
  });
});
