// The SDK as Node gets it: the same, with a `connect` that finds the local manager.
import { resolve } from "node:path";
import { type ConnectOptions, checkEndpoint, checkToken, patienceOf } from "../connect.js";
import { Draftbox, type Link } from "../draftbox.js";
import { localDialler } from "./local.js";
import { dial, transport } from "./transport.js";

export * from "../index.js";

/** Returns a client once its manager has answered. The local one is started whenever it is not running. */
export async function connect(options: ConnectOptions = {}): Promise<Draftbox> {
  const named = options.endpoint ?? (options.home ? undefined : process.env.DRAFTBOX_ENDPOINT || undefined);
  const given = options.token ?? process.env.DRAFTBOX_TOKEN;
  const endpoint = named === undefined ? "http://localhost" : checkEndpoint(named);
  const token = named === undefined && given === undefined ? "" : checkToken(given);
  const { hostname, port } = new URL(endpoint);
  const dialler =
    named === undefined
      ? localDialler(options)
      : () => dial({ host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || 80), noDelay: true });
  const link: Link = {
    endpoint,
    token,
    patience: patienceOf(options),
    ...transport(dialler, token),
    complete: ({ project, host_env, ...rest }) => ({
      ...rest,
      project: project && resolve(project),
      // Its PATH tells which toolchains to show. With a token, the environment stays here.
      host_env: host_env ?? (token ? undefined : Object.entries(process.env).map((pair) => pair.join("="))),
    }),
  };
  return Draftbox.open(link, options.signal);
}
