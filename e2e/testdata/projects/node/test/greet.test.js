const assert = require("node:assert");
const http = require("node:http");
const test = require("node:test");
const shout = require("shout");

test("serves a greeting", async () => {
  const server = http.createServer((_, response) => response.end(shout("hello")));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const response = await fetch(`http://127.0.0.1:${server.address().port}`);
  assert.strictEqual(await response.text(), "HELLO");
  server.closeAllConnections();
  server.close();
});
