import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { act, busyboxArchive, withScriptedAgent } from "./coding";
import { button } from "./find";
import { expect, shoot, test } from "./fixtures";
import { enter, expectText } from "./terminal";

test.slow();

test("coding agents", async ({ page, world }) => {
  const closeProvider = await withScriptedAgent(world);
  await world.project("storefront");
  mkdirSync(join(world.state, "profiles"));
  writeFileSync(
    join(world.state, "profiles/web.yaml"),
    'extends: standard\nsetup: ["echo Fetching packages; sleep 10"]\n',
  );
  await world.open(page);
  const dialog = page.getByRole("dialog");
  await expect(button(page, "New agent…")).toBeVisible();
  await shoot(page, "agent-welcome");
  await page.keyboard.press("Shift+N");
  await dialog.getByRole("textbox", { name: "Project folder" }).fill("~/storefront");
  await dialog.getByRole("radio", { name: "Scripted" }).check();
  await dialog.getByRole("textbox", { name: "Name" }).fill("release-notes");
  await dialog.getByRole("combobox", { name: "Profile" }).selectOption("web");
  await shoot(page, "agent-new");
  await button(dialog, "Start agent").click();
  await page.evaluate(() => Object.assign(window, { open: () => null }));
  await button(dialog, "Sign in with your browser").click();
  await expect(button(dialog, "Copy the link")).toBeVisible();
  await shoot(page, "agent-sign-in");
  await dialog.getByRole("radio", { name: "API key" }).click();
  await dialog.getByRole("textbox", { name: "API key" }).fill("made-up-key-0123456789");
  await shoot(page, "agent-key");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("list", { name: "Progress" })).toContainText("Fetching packages");
  await shoot(page, "agent-setup");
  const bar = page.getByRole("region", { name: "Agent", exact: true });
  await expectText(page.locator(".terminal-pane"), /What next/);
  await expect(bar).toContainText(/waiting.*1 change/);
  await shoot(page, "agent-waiting");
  await enter(page, "stop");
  await expect(button(bar, "Review")).toBeVisible();
  await shoot(page, "agent-finished");
  closeProvider();
});

test("secrets and images", async ({ page, world }) => {
  const api = await world.api();
  const set = (name: string, body: object) => api.PUT("/v1/secrets/{name}", { params: { path: { name } }, body });
  const dialog = page.getByRole("dialog");
  await world.open(page, "/secrets");
  await expect(page.getByRole("region", { name: "Encryption" })).toBeVisible();
  await shoot(page, "secrets-empty");
  await page.getByRole("link", { name: "Images" }).click();
  await expect(page.getByText("No images yet")).toBeVisible();
  await shoot(page, "images-empty");
  await button(page, "Import…").click();
  await dialog.getByLabel("Archive").setInputFiles(busyboxArchive(world));
  await shoot(page, "images-import");
  await button(dialog, "Import").click();
  await expect(dialog).toBeHidden();

  await set("GITHUB_TOKEN", { value: "made-up-token-1", hosts: ["api.github.com", "github.com"], ttl: "720h" });
  await set("NPM_TOKEN", { command: ["echo", "op://work/npm/token"], hosts: ["packages.acme.test"] });
  await set("STAGING_DB", { value: "made-up-token-2", ttl: "1s" });
  await world.create("deploy", await world.project("storefront"), "--image", "tiny-box", "--secret", "GITHUB_TOKEN");
  await world.cli("image", "commit", "deploy", "storefront-tools");
  // A registry that never answers keeps a pull under way.
  const registry = createServer(() => {});
  await once(registry.listen(0, "127.0.0.1").unref(), "listening");
  await button(page, "Pull…").click();
  await dialog.getByLabel("Reference").fill(`127.0.0.1:${(registry.address() as AddressInfo).port}/debian:13`);
  await button(dialog, "Pull").click();
  await button(dialog, "Close").click();
  await expect(page.getByRole("list", { name: "Under way" })).toBeVisible();
  await shoot(page, "images-busy");

  await page.getByRole("button", { name: "New sandbox on tiny-box" }).click();
  await dialog.getByRole("combobox", { name: "Secrets" }).selectOption("GITHUB_TOKEN");
  await dialog.getByRole("combobox", { name: "Secrets" }).selectOption("NPM_TOKEN");
  await dialog.getByRole("combobox", { name: "Form of NPM_TOKEN" }).selectOption("file");
  await expect(dialog.getByText("real value, in a file", { exact: true })).toBeVisible();
  await shoot(page, "images-new-sandbox");
  await button(dialog, "Cancel").click();

  await page.getByRole("link", { name: "Secrets" }).click();
  await expect(page.getByRole("row", { name: "STAGING_DB" })).toContainText("expired");
  await shoot(page, "secrets-busy");
  await act(page, "GITHUB_TOKEN", "Replace…");
  await shoot(page, "secrets-replace");
  await button(dialog, "Cancel").click();
  await button(page, "Change…").click();
  await dialog.getByRole("radio", { name: "Passphrase" }).click();
  await dialog.getByLabel("New passphrase").fill("made up passphrase");
  await dialog.getByLabel("Once more").fill("made up passphrase");
  await button(dialog, "Change").click();
  await expect(page.getByText("The key is under a passphrase")).toBeVisible();
  await world.killManager();
  registry.close().closeAllConnections();
  await world.cli("endpoint");
  await page.reload();
  await expect(page.getByText("The secrets are locked", { exact: true })).toBeVisible();
  await shoot(page, "secrets-locked");
  await button(page, "Unlock…").click();
  await dialog.getByLabel("Passphrase").fill("made up passphrase");
  await button(dialog, "Unlock").click();
  await expect(button(page, "Unlock…")).toBeHidden();
  await expect(button(page, "Change…")).toBeEnabled();
});
