import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

// Without these the SDK would call E2B's cloud.
for (const name of ["E2B_API_URL", "E2B_SANDBOX_URL"]) {
  assert.match(process.env[name] ?? "", /^http:\/\/127\.0\.0\.1:\d+\//, `${name} must be the test's manager`);
}

export async function draftbox(...args) {
  return (await promisify(execFile)("draftbox", args)).stdout.trim();
}

export const draftboxJSON = async (...args) => JSON.parse(await draftbox(...args, "--json"));

/** Waits until check gives something true, and returns that. */
export async function until(what, check) {
  for (const end = Date.now() + 60_000; Date.now() < end; await sleep(25)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`waited in vain for ${what}`);
}

/** Checks the exact class of the SDK's error, and its message. */
export function fails(promise, name, message = /./) {
  return assert.rejects(promise, { name, message });
}

export const output = async (sandbox, command, options) => (await sandbox.commands.run(command, options)).stdout;

export const ids = async (paginator) => (await paginator.nextItems()).map((info) => info.sandboxId);

/** A request to the manager's port under any Host, so that no name is looked up. */
export function request(host, path, options = {}) {
  const { port } = new URL(process.env.E2B_API_URL);
  return http.request({ ...options, host: "127.0.0.1", port, path, agent: false, headers: { host, ...options.headers } });
}

export function ask(host, path, options = {}) {
  return new Promise((resolve, reject) => {
    request(host, path, options)
      .on("response", async (response) => {
        resolve({ status: response.statusCode, headers: response.headers, body: (await response.toArray()).join("") });
      })
      .on("error", reject)
      .end(options.body);
  });
}

export const managerHost = () => new URL(process.env.E2B_API_URL).host;

/** A request to a sandbox's commands or files, as the SDK would make it. */
export function askInside(id, token, path, options = {}) {
  const headers = { "e2b-sandbox-id": id, "x-access-token": token, ...options.headers };
  return ask(managerHost(), `/e2b/envd${path}`, { ...options, headers });
}
