// HTTP and WebSockets over any connection. Node's own fetch opens no socket file, and waits only five minutes.
import { once } from "node:events";
import { Agent, type IncomingMessage, request as send } from "node:http";
import { connect, type NetConnectOpts, type Socket } from "node:net";
import NodeWebSocket from "ws";
import type { Link } from "../draftbox.js";
import { NotSent } from "../retry.js";

export type Dialler = () => Promise<Socket>;

export async function dial(options: NetConnectOpts): Promise<Socket> {
  const socket = connect(options);
  try {
    await once(socket, "connect");
  } catch (cause) {
    throw new NotSent("the connection failed", { cause });
  }
  return socket;
}

/** Each request has a connection of its own, so a failure to connect shows that it was not sent. */
function agentOf(dialler: Dialler): Agent {
  return Object.assign(new Agent(), {
    createConnection(_: unknown, done: (error: unknown, socket?: Socket) => void): undefined {
      dialler().then((socket) => done(null, socket), done);
    },
  });
}

function responseOf(message: IncomingMessage): Response {
  const headers = Object.entries(message.headers).map(([name, value]): [string, string] => [name, String(value)]);
  const status = message.statusCode ?? 0;
  if (status === 204) {
    message.resume();
  }
  // Node's Response takes any async iterable.
  return new Response(status === 204 ? null : (message as unknown as BodyInit), { status, headers });
}

/** Without a token it sends no credential, and the socket makes it the owner. */
export function transport(dialler: Dialler, token: string): Pick<Link, "fetch" | "WebSocket"> {
  const agent = agentOf(dialler);
  class Stream extends NodeWebSocket {
    constructor(url: string, protocols: string[]) {
      super(url, token ? protocols : [], { agent, perMessageDeflate: false });
      // A close follows, and an error that nobody hears would end the process.
      this.on("error", () => {});
    }
  }
  return {
    WebSocket: Stream as unknown as typeof WebSocket,
    async fetch(request) {
      const body = new Uint8Array(await request.arrayBuffer());
      const headers: Record<string, string> = {};
      request.headers.forEach((value, name) => {
        if (token || name !== "authorization") {
          headers[name] = value;
        }
      });
      const message = await new Promise<IncomingMessage>((resolve, reject) => {
        const outgoing = send(request.url, { method: request.method, headers, agent, signal: request.signal });
        outgoing.on("response", resolve).on("error", (error) => reject(request.signal.reason ?? error));
        outgoing.end(body);
      });
      return responseOf(message);
    },
  };
}
