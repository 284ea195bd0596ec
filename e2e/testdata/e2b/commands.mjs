import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox } from "e2b";
import { fails, output, until } from "./help.mjs";

describe("commands", () => {
  let sandbox;
  before(async () => {
    sandbox = await Sandbox.create({ envs: { A: "sandbox", B: "sandbox" } });
  });
  after(() => sandbox.kill());
  const pids = async () => (await sandbox.commands.list()).map((command) => command.pid);

  test("run in the foreground", async () => {
    const heard = { out: "", err: "" };
    const result = await sandbox.commands.run("echo héllo; echo oops >&2; cat", {
      onStdout: (text) => (heard.out += text),
      onStderr: (text) => (heard.err += text),
    });
    assert.deepEqual(result, { exitCode: 0, error: undefined, stdout: "héllo\n", stderr: "oops\n" });
    assert.deepEqual(heard, { out: "héllo\n", err: "oops\n" });
    await assert.rejects(sandbox.commands.run("echo so far; exit 3"), {
      name: "CommandExitError", exitCode: 3, stdout: "so far\n", message: "exit status 3",
    });
    await assert.rejects(sandbox.commands.run("no-such-program"), { exitCode: 127, stderr: /not found/ });
    await fails(sandbox.commands.run("echo \0"), "InvalidArgumentError", /NUL/);
  });

  test("cwd, envs and user", async () => {
    assert.equal(await output(sandbox, "whoami; echo ~ ~user; pwd -P"), "user\n/home/user /home/user\n/home/user\n");
    await sandbox.commands.run("mkdir 'sub dir'");
    for (const cwd of ["sub dir", "~/sub dir", "/home/user/sub dir/"]) {
      assert.equal(await output(sandbox, "pwd", { cwd }), "/home/user/sub dir\n");
    }
    await fails(sandbox.commands.run("pwd", { cwd: "/absent" }), "InvalidArgumentError", /no folder "\/absent"/);
    assert.equal(await output(sandbox, "echo $A $B", { envs: { B: "command" }, user: "user" }), "sandbox command\n");
    await fails(sandbox.commands.run("true", { envs: { "a b": "c" } }), "InvalidArgumentError", /name of a variable/);
    for (const user of ["root", "alice"]) await fails(sandbox.commands.run("id", { user }), "InvalidArgumentError", /has no user/);
  });

  test("background, list and kill", async () => {
    const handle = await sandbox.commands.run("sleep 600", { background: true, envs: { K: "v" }, cwd: "/tmp" });
    assert.deepEqual(await sandbox.commands.list(), [
      { pid: handle.pid, cmd: "/bin/bash", args: ["-l", "-c", "sleep 600"], envs: { K: "v" }, cwd: "/tmp" },
    ]);
    assert.equal(await sandbox.commands.kill(handle.pid), true);
    assert.deepEqual(await pids(), []);
    await assert.rejects(handle.wait(), { name: "CommandExitError", exitCode: -1, message: "signal: killed" });
    assert.equal(await handle.kill(), false);
    await fails(sandbox.commands.connect(handle.pid), "NotFoundError", /no command with the pid/);
    await fails(sandbox.commands.sendStdin(handle.pid, "x"), "NotFoundError");
  });

  test("stdin keeps its order, and closes", async () => {
    const handle = await sandbox.commands.run("cat", { background: true, stdin: true });
    const pieces = [...Array(20).keys()].map((i) => `${i} é\n`).concat("big\n".repeat(400_000));
    for (const piece of pieces) await handle.sendStdin(piece);
    await handle.closeStdin();
    assert.ok((await handle.wait()).stdout === pieces.join(""));

    const deaf = await sandbox.commands.run("sleep 600", { background: true });
    await fails(deaf.sendStdin("x"), "InvalidArgumentError", /input is closed/);
    await deaf.kill();
  });

  test("connect follows a command that was left", async () => {
    const first = await sandbox.commands.run("echo before; read a; echo after $a", { background: true, stdin: true });
    await until("its first line", () => first.stdout);
    await first.disconnect();
    const other = await Sandbox.connect(sandbox.sandboxId);
    const second = await other.commands.connect(first.pid);
    await second.sendStdin("all\n");
    assert.equal((await second.wait()).stdout, "after all\n");
  });

  test("a reader who pauses gets every byte", async () => {
    let paused = false;
    // It is longer than a viewer may hold a command up, and the output is more than a log keeps.
    const onStdout = () => !paused && (paused = true) && sleep(2500);
    const { stdout } = await sandbox.commands.run("head -c 24M /dev/zero", { onStdout });
    assert.equal(stdout.length, 24 << 20);
  });

  test("a timeout ends the command", async () => {
    await fails(sandbox.commands.run("sleep 600", { timeoutMs: 300 }), "TimeoutError", /timeoutMs/);
    await until("its end", async () => (await pids()).length === 0);
    assert.equal(await output(sandbox, "echo none", { timeoutMs: 0 }), "none\n");
    const brief = await Sandbox.create("brief");
    await fails(brief.commands.run("sleep 600"), "TimeoutError", /ended after 300ms/);
    await brief.kill();
  });

  test("keys in the output are masked", async () => {
    const body = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5";
    const printed = await output(sandbox, `printf 'a ghp_%s z' ${body}`);
    assert.ok(!printed.includes(body) && printed.endsWith(" z"), printed);
  });

  test("a PTY takes input, resizes, reconnects and is killed", async () => {
    let screen = "";
    const onData = (data) => (screen += Buffer.from(data));
    const pty = await sandbox.pty.create({ cols: 100, rows: 30, onData, cwd: "/tmp", envs: { B: "pty" } });
    const type = async (line, shows) => {
      await sandbox.pty.sendInput(pty.pid, Buffer.from(`${line}\n`));
      await until(shows, () => screen.includes(shows));
    };
    await type("echo $(stty size) $TERM $B $PWD.", "30 100 xterm-256color pty /tmp.");
    await sandbox.pty.resize(pty.pid, { cols: 61, rows: 17 });
    await type("echo $(stty size).", "17 61.");
    await fails(sandbox.pty.resize(pty.pid, { cols: 0, rows: 0 }), "InvalidArgumentError");
    await pty.disconnect();
    const again = await sandbox.pty.connect(pty.pid, { onData });
    await type("echo $((6 * 7)).", "42.");
    assert.equal(await sandbox.pty.kill(pty.pid), true);
    await assert.rejects(again.wait(), { exitCode: -1 });
    assert.equal(await sandbox.pty.kill(pty.pid), false);
    await fails(sandbox.pty.resize(pty.pid, { cols: 1, rows: 1 }), "NotFoundError");

    const exits = await sandbox.pty.create({ cols: 80, rows: 24, onData() {} });
    await sandbox.pty.sendInput(exits.pid, Buffer.from("exit 7\n"));
    await assert.rejects(exits.wait(), { exitCode: 7 });
  });

  test("git, which the SDK runs as commands", async () => {
    await sandbox.git.init("/home/user/repo", { initialBranch: "trunk" });
    await sandbox.files.write("repo/a", "a");
    assert.equal((await sandbox.git.status("/home/user/repo")).untrackedCount, 1);
  });
});
