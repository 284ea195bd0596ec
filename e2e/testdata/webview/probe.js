// Stands in for the UI in the real webview, and tells the test's server what it finds.
const desktop = window.go.main.Desktop;
const port = (await desktop.InitialRoute()).slice(1);
const allowed = `http://127.0.0.1:${port}`;
// The same server, by a name that the policy does not list.
const outside = `http://localhost:${port}/outside`;

const tell = (name, value) => fetch(`${allowed}/tell`, { method: "POST", mode: "no-cors", body: `${name}: ${value}` });
const outcome = (promise) => promise.then(() => "allowed", () => "refused");
const code = (promise) => promise.then(() => "allowed", (error) => JSON.parse(error.message).code);
const load = (tag) =>
  new Promise((onload, onerror) => document.body.append(Object.assign(document.createElement(tag), { onload, onerror, src: outside })));

await tell("language", navigator.language);
await tell("inline script", window.inlineRan ? "allowed" : "refused");
await tell("eval", await outcome((async () => eval("1"))()));
await tell("fetch", await outcome(fetch(outside, { mode: "no-cors" })));
await tell("script", await outcome(load("script")));
await tell("image", await outcome(load("img")));
await tell("route again", JSON.stringify(await desktop.InitialRoute()));
await tell("join", await code(desktop.Connect(false)));
await tell("open a file", await code(desktop.OpenExternal("file:///")));
await tell("open a page", await code(desktop.OpenExternal(`${allowed}/page`)));

const steps = {
  "/leave": () => location.assign(outside),
  "/pick": async () => tell("picked", JSON.stringify(await desktop.PickFolder("/no/such/folder"))),
  "/save": () => {
    const href = URL.createObjectURL(new Blob(["from a sandbox"], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: "saved.txt" }).click();
  },
  "/where": () => tell("at", location.href),
};
window.runtime.EventsOn("route", (route) => steps[route]());
window.runtime.EventsOn("command", (id) => tell("command", id));
await tell("listening", true);
