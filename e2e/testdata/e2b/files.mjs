import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, before, describe, test } from "node:test";
import { Sandbox } from "e2b";
import { askInside, draftbox, fails, output, until } from "./help.mjs";

describe("files", () => {
  let sandbox, files;
  before(async () => {
    sandbox = await Sandbox.create();
    files = sandbox.files;
  });
  after(() => sandbox.kill());

  test("write one, and read it in each format", async () => {
    assert.deepEqual(await files.write("new/deep/a.txt", "é\r\n"), {
      name: "a.txt", type: "file", path: "/home/user/new/deep/a.txt", metadata: undefined,
    });
    assert.equal(await output(sandbox, "cat new/deep/a.txt"), "é\r\n");
    assert.equal(await files.read("~/new/deep/a.txt"), "é\r\n");

    const bytes = randomBytes(700_000);
    const ways = [[new Blob([bytes])], [new Blob([bytes]).stream()], [new Blob([bytes]), { gzip: true }], [new Blob([bytes]), { useOctetStream: true }]];
    for (const [i, [data, options]] of ways.entries()) {
      await files.write(`/tmp/bin${i}`, data, options);
      assert.ok(bytes.equals(await files.read(`/tmp/bin${i}`, { format: "bytes", gzip: true })));
    }
    for (const format of ["blob", "stream"]) {
      assert.ok(bytes.equals(Buffer.from(await new Response(await files.read("/tmp/bin0", { format })).arrayBuffer())));
    }
    await files.write("empty", "");
    assert.equal(await files.read("empty"), "");
    assert.match(await draftbox("audit", sandbox.sandboxId), /sandbox\.created/);
    await until("the audit entry", async () => (await draftbox("audit", sandbox.sandboxId)).includes("e2b files.write"));
  });

  test("write many, whatever their names", async () => {
    const names = ["many/one", "/tmp/many/two words", 'many/"quoted"; x=y', "many/back\\slash", "many/日本語", "many/line\nbreak", "many/-rf"];
    const written = await files.write(names.map((path) => ({ path, data: path })));
    assert.deepEqual(written.map((file) => file.path), names.map((name) => (name[0] === "/" ? name : `/home/user/${name}`)));
    for (const name of names) assert.equal(await files.read(name), name);
  });

  test("a write goes through a link, and keeps the mode", async () => {
    await sandbox.commands.run("echo old >script; chmod 750 script; ln -s script link");
    await files.write("link", "new");
    assert.equal(await output(sandbox, "stat -c %a script; cat script; readlink link"), "750\nnewscript\n");
  });

  test("reads and writes that cannot be", async () => {
    await fails(files.read("absent"), "FileNotFoundError", /no "\/home\/user\/absent"/);
    await fails(files.read("absent", { format: "stream" }), "FileNotFoundError");
    await fails(files.read("/tmp"), "InvalidArgumentError", /directory/);
    await fails(files.write("/tmp", "x"), "InvalidArgumentError", /directory/);
    await fails(files.write("/usr/planted", new Blob([new Uint8Array(4 << 20)])), "SandboxError", /403.*read-only/);
    await fails(files.read("empty", { user: "alice" }), "InvalidArgumentError", /has no user/);
    await fails(files.list(".", { user: "alice" }), "InvalidArgumentError", /has no user/);
    await fails(files.read(process.env.CANARY), "FileNotFoundError");
    await fails(files.read(`../..${process.env.DRAFTBOX_HOME}/e2b.keys`), "FileNotFoundError");
    const small = await Sandbox.create("brief");
    await fails(small.files.write("bomb", new Blob([new Uint8Array(20 << 20)]), { gzip: true }), "NotEnoughSpaceError", /disk limit/);
    assert.equal(await small.files.exists("bomb"), false);
    await small.kill();
  });

  test("a file is never a document", async () => {
    await files.write("page.html", "<script>alert(1)</script>");
    const { headers } = await askInside(sandbox.sandboxId, sandbox.envdAccessToken, "/files?path=page.html");
    assert.deepEqual([headers["content-type"], headers["content-disposition"]], ["application/octet-stream", "attachment"]);
  });

  test("list, getInfo and exists", async () => {
    await sandbox.commands.run("mkdir -p tree/a/b; printf 12345 >tree/f; chmod 640 tree/f; touch -d @1000000000 tree/f tree/a/b/c; ln -s a tree/l");
    const list = async (path, depth) => (await files.list(path, { depth })).map((e) => `${e.type} ${e.path.slice(11)}`);
    assert.deepEqual(await list("tree"), ["dir tree/a", "file tree/f", "symlink tree/l"]);
    assert.deepEqual(await list("tree", 2), ["dir tree/a", "dir tree/a/b", "file tree/f", "symlink tree/l"]);
    assert.deepEqual(await list("tree/l", 99), ["dir tree/l/b", "file tree/l/b/c"]);
    await fails(files.list("absent"), "FileNotFoundError");
    await fails(files.list("tree/f"), "InvalidArgumentError", /not a folder/);

    assert.deepEqual(await files.getInfo("tree/f"), {
      name: "f", type: "file", path: "/home/user/tree/f", size: 5, mode: 0o640, permissions: "-rw-r-----", owner: "user", group: "user",
      modifiedTime: new Date(1e12), symlinkTarget: undefined, metadata: undefined,
    });
    assert.equal((await files.getInfo("tree/l")).symlinkTarget, "a");
    await fails(files.getInfo("absent"), "FileNotFoundError");
    assert.deepEqual(await Promise.all(["tree", "tree/f", "tree/f/x", "absent"].map((path) => files.exists(path))), [true, true, false, false]);
  });

  test("makeDir, rename and remove", async () => {
    assert.deepEqual([await files.makeDir("m/n/o"), await files.makeDir("m/n")], [true, false]);
    await files.write("m/n/o/-f", "moved");
    await fails(files.makeDir("m/n/o/-f"), "InvalidArgumentError", /not a folder/);
    await fails(files.makeDir("/usr/planted"), "SandboxError", /permission_denied/);

    const moved = await files.rename("m/n", "/tmp/other/$(place)");
    assert.deepEqual([moved.type, moved.path], ["dir", "/tmp/other/$(place)"]);
    assert.deepEqual([await files.read("/tmp/other/$(place)/o/-f"), await files.exists("m/n")], ["moved", false]);
    await fails(files.rename("absent", "x"), "FileNotFoundError");
    await fails(files.rename("m", "/tmp/other"), "SandboxError", /mv failed/);

    await files.remove("/tmp/other");
    await files.remove("/tmp/other");
    assert.equal(await files.exists("/tmp/other"), false);
    await fails(files.remove(""), "InvalidArgumentError", /empty/);
    await fails(files.remove("/etc/profile"), "SandboxError", /Read-only/);
  });

  async function watch(path, options) {
    const seen = [];
    const handle = await files.watchDir(path, (event) => seen.push(event), options);
    const names = () => seen.map((event) => `${event.type} ${event.name}`);
    return { seen, names, stop: () => handle.stop(), sees: (line) => until(line, () => names().includes(line)) };
  }

  test("watchDir", async () => {
    await files.makeDir("w/inner");
    const w = await watch("w", { includeEntry: true });
    await files.write("w/sent", "12");
    await w.sees("write sent");
    assert.equal(w.seen[0].entry.size, 2);
    await sandbox.commands.run("cd w; touch inner/unseen; echo x >a; chmod +x a; mv a b; rm b");
    await w.sees("remove b");
    assert.deepEqual(w.names(), ["create sent", "write sent", "create a", "write a", "chmod a", "rename a", "create b", "remove b"]);
    await w.stop();
    await fails(watch("absent"), "FileNotFoundError");
    await fails(watch("w/sent"), "InvalidArgumentError", /not a folder/);
    await fails(new Promise((_, onExit) => watch("w", { timeoutMs: 300, onExit }).catch(onExit)), "TimeoutError");
  });

  test("watchDir, recursive", async () => {
    await files.makeDir("/workspace/r/old");
    const w = await watch("/workspace/r", { recursive: true });
    await sandbox.commands.run("cd /workspace/r; echo x >old/a; mkdir -p x/y/z; echo x >x/y/z/b");
    await w.sees("write old/a");
    await w.sees("create x/y/z/b");
    await files.rename("/workspace/r/x", "/workspace/r/moved");
    await w.sees("create moved");
    await files.write("/workspace/r/moved/y/z/c", "x");
    await w.sees("write moved/y/z/c");
    await w.stop();
  });

  test("watches are bounded, and end with their folder or their sandbox", async () => {
    const own = await Sandbox.create();
    await own.files.makeDir("gone");
    const ends = [];
    for (let i = 0; i < 16; i++) await own.files.watchDir(i ? "/tmp" : "gone", () => {}, { onExit: (error) => ends.push(error.name) });
    await fails(own.files.watchDir("/tmp", () => {}), "SandboxError", /16 watches/);
    await own.files.remove("gone");
    await until("the first end", () => ends.length);
    await own.kill();
    await until("the others", () => ends.length === 16);
    assert.deepEqual([...new Set(ends)], ["NotFoundError", "TimeoutError"]);
  });
});
