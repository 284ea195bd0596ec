import { connect } from "@draftbox/sdk";

const sandbox = await (await connect()).create();

// A server, which an abort ends.
const stop = new AbortController();
await sandbox.files.write("index.html", "served");
const server = await sandbox.spawn("python3 -u -m http.server 8000 --bind 127.0.0.1", { signal: stop.signal });
for await (const { text } of server) {
  if (text.includes("Serving")) break;
}
const { url } = await sandbox.forward(8000);
console.log(await (await fetch(url)).text());
stop.abort();
await server.wait().catch((error) => console.log(error.name));

// A terminal.
const terminal = await sandbox.terminal({ command: ["sh"], rows: 30, cols: 100 });
await terminal.write("stty size; exit 3\n");
for await (const { data } of terminal) process.stdout.write(data);
console.log("exit", (await terminal.wait()).exit_code);

await sandbox.remove({ force: true });
