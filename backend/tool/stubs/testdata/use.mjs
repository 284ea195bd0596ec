import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { call, ToolDenied, ToolError, ToolFailed, ToolServerDown, textOf } from "draftbox-tools";
import { echo, placeOrder, unstructured } from "draftbox-tools/my-shop";

const require = createRequire(import.meta.url);
const expected = require("./expected.json");
const sentBy = (answer) => (Array.isArray(answer) ? JSON.parse(textOf(answer)) : answer);

// Awaiting a module would call its `then`.
const root = await require("draftbox-tools");
const imported = await import("draftbox-tools");
const calls = [["my-shop", "unstructured"]];
for (const [name, module] of Object.entries(root).filter(([, value]) => typeof value === "object")) {
  assert.equal(imported[name], await module);
  assert.equal(JSON.stringify(module), "{}");
  for (const tool of Object.values(module).filter((each) => each !== unstructured)) {
    const sent = sentBy(await tool());
    calls.push([sent.server, sent.tool]);
  }
}
assert.deepEqual(calls.map(JSON.stringify).sort(), expected.calls.map(JSON.stringify).sort());
assert.deepEqual(Object.keys(await import("draftbox-tools/odd")).filter((name) => name !== "default" && name !== "module.exports"), Object.keys(root.odd).sort());

const all = Object.fromEntries(expected.keys.map((key) => [key, key]));
assert.deepEqual((await root.hostile.keys(all)).arguments, all);
const order = { from: "é😀".repeat(100_000), items: [], note: null };
assert.deepEqual(await placeOrder(order), { v: 1, server: "my-shop", tool: "place-order", arguments: order });
assert.equal((await call("any", "thing")).structuredContent.tool, "thing");

const refusal = (code) => ({ error: { code, message: "why", hint: "how" } });
const content = [{ type: "text", text: "out of stock" }];
for (const [reply, kind, message] of [
  [refusal("denied_by_policy"), ToolDenied, /^my-shop.echo: why\nhow$/],
  [refusal("tool_server_failed"), ToolServerDown, /why/],
  [refusal("tool_timeout"), ToolServerDown, /why/],
  [refusal("constructor"), ToolError, /why/],
  [{ result: { isError: true, content } }, ToolFailed, /out of stock/],
  ["hang up", ToolServerDown, /did not answer/],
]) {
  await assert.rejects(echo({ reply }), { constructor: kind, name: kind.name, server: "my-shop", tool: "echo", message });
}
await assert.rejects(unstructured(), (error) => error instanceof ToolFailed && error.content.length === 1);
await assert.rejects(echo("hi"), TypeError);
const controller = new AbortController();
const hanging = echo({ reply: "hang" }, controller);
controller.abort();
await assert.rejects(hanging, { name: "AbortError" });
process.env.DRAFTBOX_TOOLS_SOCKET += ".gone";
await assert.rejects(echo(), ToolServerDown);
