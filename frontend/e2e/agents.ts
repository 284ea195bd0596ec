// The official MCP client, on either transport.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect } from "@playwright/test";
import type { World } from "./world";

export const [oldest, newest] = ["2024-11-05", "2026-07-28"] as const;

export interface Connection {
  over: "stdio" | "http";
  revision: string;
  name: string;
  project: string;
}

export async function connectAgent(world: World, { over, revision, name, project }: Connection) {
  const endpoint = (await world.cli("endpoint")).trim();
  const overHttp = async () => {
    const token = await world.cli("token", "create", "--role", "agent", "--name", name, "--project", project);
    const headers = { Authorization: `Bearer ${token.trim()}` };
    return new StreamableHTTPClientTransport(new URL("/mcp", endpoint), { requestInit: { headers } });
  };
  const client = new Client(
    { name, version: "1" },
    revision === newest ? { versionNegotiation: { mode: { pin: newest } } } : { supportedProtocolVersions: [revision] },
  );
  await client.connect(
    over === "http"
      ? await overHttp()
      : new StdioClientTransport({ command: world.program, args: ["mcp"], cwd: project, env: world.env }),
  );
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  // The client checks each result against the schema that this gives it.
  await client.listTools();
  const call = async (tool: string, args: Record<string, unknown> = {}) => {
    const { isError, structuredContent, content } = await client.callTool({ name: tool, arguments: args });
    expect(isError, JSON.stringify(content)).toBeFalsy();
    return structuredContent as Record<string, unknown>;
  };
  return { client, call };
}
