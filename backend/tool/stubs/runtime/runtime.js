// How the generated functions reach Draftbox: one line of JSON each way, on a connection of its own.
"use strict";
const net = require("node:net");

class ToolError extends Error {
  constructor(server, tool, { code, message, hint = "" }, content = []) {
    super(`${server}.${tool}: ${message}${hint && `\n${hint}`}`);
    Object.assign(this, { name: new.target.name, server, tool, code, hint, content });
  }
}
class ToolDenied extends ToolError {}
class ToolFailed extends ToolError {}
class ToolServerDown extends ToolError {}

const errors = new Map([
  ["denied_by_policy", ToolDenied],
  ["forbidden", ToolDenied],
  ["secret_expired", ToolServerDown],
  ["secret_failed", ToolServerDown],
  ["secrets_locked", ToolServerDown],
  ["tool_failed", ToolFailed],
  ["tool_server_failed", ToolServerDown],
  ["tool_timeout", ToolServerDown],
  ["unavailable", ToolServerDown],
]);

function exchange(request, signal) {
  const line = `${JSON.stringify(request)}\n`;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const socket = net.createConnection(process.env.DRAFTBOX_TOOLS_SOCKET || "/run/draftbox/tools/socket");
    const abort = () => {
      reject(signal.reason);
      socket.destroy();
    };
    let [reply, cause] = ["", "it closed the connection"];
    signal?.addEventListener("abort", abort);
    socket.setEncoding("utf8");
    socket.on("data", (text) => {
      reply += text;
      if (text.includes("\n")) socket.destroy();
    });
    socket.on("error", (error) => {
      cause = error.message;
    });
    socket.on("close", () => {
      signal?.removeEventListener("abort", abort);
      try {
        resolve(JSON.parse(reply));
      } catch {
        const hint = "The tool may or may not have run. Check that Draftbox is running, and try again.";
        resolve({ error: { code: "unavailable", message: `Draftbox did not answer: ${cause}`, hint } });
      }
    });
    // Not end(), which would cancel the call.
    socket.write(line);
  });
}

function textOf(content) {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

async function call(server, tool, input = {}, options = {}) {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw new TypeError(`${server}.${tool} takes its arguments as one object`);
  }
  const { result, error } = await exchange({ v: 1, server, tool, arguments: input }, options.signal);
  if (error) {
    throw new (errors.get(error.code) ?? ToolError)(server, tool, error);
  }
  result.content ??= [];
  if (result.isError) {
    const message = textOf(result.content) || "the tool failed";
    throw new ToolFailed(server, tool, { code: "tool_failed", message }, result.content);
  }
  return result;
}

const serve = (server) => (tool, structured) => async (input, options) => {
  const { content, structuredContent } = await call(server, tool, input, options);
  if (structured && structuredContent === undefined) {
    const message = "the tool ran, but gave no structured result as its schema promises";
    throw new ToolFailed(server, tool, { code: "tool_failed", message, hint: "Read this error's content." }, content);
  }
  return structured ? structuredContent : content;
};

module.exports = { call, serve, textOf, ToolDenied, ToolError, ToolFailed, ToolServerDown };
