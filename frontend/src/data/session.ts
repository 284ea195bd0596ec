// Who the page is to the manager. The app is handed a token, and a browser trades a one-time code for one.
import { type Client, type ClientOptions, createClient, DraftboxError } from "@draftbox/sdk";
import { desktop, desktopError } from "../desktop";
import { createStore, recall, remember } from "../kit/store";
import { navigate } from "../routes";

type Session = { state: "opening" } | { state: "open" } | { state: "closed"; why?: unknown };

export const session = createStore<Session>({ state: "opening" });

let options: ClientOptions = { endpoint: location.origin, token: "" };
let client = connect(options);

/** What the page reads of a sandbox it also polls, and a poll must not start a machine that was just stopped. */
function connect(to: ClientOptions): Client {
  const made = createClient(to);
  made.use({
    onRequest({ request, schemaPath }) {
      if (request.method === "GET" && schemaPath.startsWith("/v1/sandboxes/")) {
        request.headers.set("Draftbox-Passive", "1");
      }
    },
  });
  return made;
}

/** The client of the present session. Ask for it at each call, since the app's token and port can change. */
export function api(): Client {
  return client;
}

/** Unwraps a call that has a body. A refusal has been thrown before. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

function adopt(next: ClientOptions): void {
  if (next.endpoint !== options.endpoint || next.token !== options.token) {
    options = next;
    client = connect(next);
  }
}

/** Where to connect a WebSocket. With start, the app starts a manager if none runs. */
export async function connection(start = false): Promise<ClientOptions> {
  if (desktop) {
    adopt(await desktop.Connect(start).catch((thrown) => Promise.reject(desktopError(thrown))));
  }
  return options;
}

export async function openSession(): Promise<void> {
  try {
    if (desktop) {
      await connection(true);
      navigate(await desktop.InitialRoute(), { replace: true });
    } else {
      await signIn();
    }
    session.set(options.token ? { state: "open" } : { state: "closed" });
  } catch (why) {
    session.set({ state: "closed", why });
  }
}

async function signIn(): Promise<void> {
  const link = new URLSearchParams(location.hash.slice(1));
  const [code, kept] = [link.get("signin"), recall("token")];
  adopt({ endpoint: location.origin, token: typeof kept === "string" ? kept : "" });
  if (code === null) {
    return;
  }
  const next = link.get("next") ?? "";
  navigate(next.startsWith("/") ? next : "/", { replace: true });
  try {
    const { token = "" } = await body(client.POST("/v1/signins/redeem", { body: { code } }));
    remember("token", token);
    adopt({ endpoint: location.origin, token });
  } catch (refusal) {
    // A link that is followed twice still leads in, for a browser that is signed in.
    await client.GET("/v1/info").catch(() => Promise.reject(refusal));
  }
}

// A link pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#signin=") && location.reload());

/** Ends a browser's session once the manager no longer takes its token. The app gets a new one. */
export function noticeRefusal(error: unknown): void {
  if (!(error instanceof DraftboxError) || error.status !== 401) {
    return;
  }
  const kept = recall("token");
  if (desktop) {
    connection().catch(() => {});
  } else if (typeof kept === "string" && kept !== options.token) {
    // Another tab has signed in since.
    adopt({ endpoint: location.origin, token: kept });
  } else {
    remember("token", null);
    session.set({ state: "closed", why: new Error("your sign-in has expired, or was revoked") });
  }
}

export async function signOut(): Promise<void> {
  const { token_id: id = "" } = await body(client.GET("/v1/info"));
  await client.DELETE("/v1/tokens/{id}", { params: { path: { id } } });
  remember("token", null);
  location.reload();
}
