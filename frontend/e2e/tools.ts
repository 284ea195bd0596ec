// What the test and the screenshots of tools share.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { World } from "./world";

export const markup = "<img src=x onerror=alert(1)>";

const text = { type: "string" };
const tools = [
  {
    name: "create-issue",
    description: "Files an issue in the tracker.\nIts title is one line, and its body is Markdown.",
    inputSchema: { type: "object", properties: { title: text, body: text }, required: ["title"] },
  },
  {
    name: "search",
    description: "Finds issues by their words, newest first.",
    inputSchema: { type: "object", properties: { query: text, limit: { type: "integer" } }, required: ["query"] },
  },
  { name: "crash", description: `Ends the server. ${markup}\u202e`, inputSchema: { type: "object" } },
];

const source = `
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (params?.name === "crash") {
    require("node:fs").writeSync(2, "Error: the database is gone\\n    at ${markup}\\n");
    process.exit(3);
  }
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "tracker", version: "1" } },
    "tools/list": { tools: ${JSON.stringify(tools)} },
    "tools/call": { content: [{ type: "text", text: "the key has " + process.env.TRACKER_KEY?.length }] },
  }[method] ?? {};
  id === undefined || console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
});`;

/** Writes a small MCP server, stores its key, and returns its command. */
export async function tracker(world: World): Promise<string[]> {
  const script = join(world.home, "tracker.cjs");
  writeFileSync(script, source);
  const api = await world.api();
  await api.PUT("/v1/secrets/{name}", { params: { path: { name: "TRACKER_KEY" } }, body: { value: "made-up-key" } });
  return [process.execPath, script];
}

/** Runs JavaScript in a sandbox, with the generated package's names at hand. */
export function script(world: World, sandbox: string, code: string): Promise<string> {
  const imports = `import { textOf, tracker } from "draftbox-tools";`;
  return world.cli("exec", sandbox, "--", "node", "--input-type=module", "-e", `${imports}\n${code}`);
}
