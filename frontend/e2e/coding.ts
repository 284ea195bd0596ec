// Stand-ins for a coding agent, its subscription and an image.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { button } from "./find";
import { checkout, type World } from "./world";

/** It commits a note, waits at a prompt, and ends at a line. */
const script = `echo "key: $SCRIPTED_KEY$SCRIPTED_TOKEN"
echo note >> NOTES.md; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Note
printf 'What next? '; read -r line`;

/** Adds the preset "scripted", and a provider on loopback whose page sends the browser straight back. */
export async function withScriptedAgent(world: World): Promise<() => void> {
  const provider = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? "", "http://localhost");
    if (pathname === "/authorize") {
      const back = `${query.get("redirect_uri")}?code=made-up&state=${query.get("state")}`;
      response.writeHead(302, { Location: back }).end();
    } else {
      const token = { access_token: "made-up-access-token", refresh_token: "made-up-refresh", expires_in: 3600 };
      response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(token));
    }
  });
  await once(provider.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`;
  const hosts = ["api.model.test"];
  const preset = {
    version: 1,
    title: "Scripted",
    program: { name: "sh" },
    args: ["-c", script],
    quiet: "200ms",
    keys: [{ secret: "SCRIPTED_KEY", hosts }],
    sign_in: {
      secret: "SCRIPTED_TOKEN",
      hosts,
      authorize_url: `${origin}/authorize`,
      token_url: `${origin}/token`,
      client_id: "test",
      redirect: "http://127.0.0.1:0/callback",
    },
  };
  mkdirSync(join(world.state, "presets"), { recursive: true, mode: 0o700 });
  writeFileSync(join(world.state, "presets/scripted.yaml"), JSON.stringify(preset));
  return () => void provider.close().closeAllConnections();
}

/** Makes the archive of a root file system that holds only busybox. */
export function busyboxArchive(world: World): string {
  const [root, archive] = [join(world.root, "rootfs"), join(world.root, "Tiny Box.tar")];
  const make =
    'mkdir -p "$0/bin" && install -m 755 "$1" "$0/bin" && ln -s busybox "$0/bin/sh" && tar -C "$0" -cf "$2" .';
  execFileSync("sh", ["-c", make, root, join(checkout, "build/tools/rootfs/busybox"), archive]);
  return archive;
}

/** Picks an item of a row's menu. */
export async function act(page: Page, name: string, item: string): Promise<void> {
  await button(page, `Actions for ${name}`).click();
  await page.getByRole("menuitem", { name: item }).click();
}
