import { execFileSync } from "node:child_process";
import { act, busyboxArchive, withScriptedAgent } from "./coding";
import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";
import { enter, expectText, paneOf, textOf } from "./terminal";

test("an agent gets a key or a sign-in, works, is reviewed, and resumes", async ({ page, world }) => {
  const key = "made-up-key-0123456789";
  const closeProvider = await withScriptedAgent(world);
  await world.project("shop");
  await world.open(page);
  const dialog = page.getByRole("dialog");
  const go = (name: string) => page.getByRole("navigation", { name: "Main" }).getByRole("link", { name }).click();
  await button(page, "New agent…").click();
  await dialog.getByRole("textbox", { name: "Project folder" }).fill("~/shop");
  await dialog.getByRole("radio", { name: "Scripted Needs a sign-in or a key" }).check();
  await dialog.getByRole("textbox", { name: "Name" }).fill("notes");
  await expectAccessible(page);
  await button(dialog, "Start agent").click();
  await dialog.getByRole("radio", { name: "API key" }).click();
  await dialog.getByRole("textbox", { name: "API key" }).fill(` ${key}\n`);
  await page.keyboard.press("Enter");

  const [bar, pane] = [page.getByRole("region", { name: "Agent", exact: true }), paneOf(page, "Scripted")];
  await expectText(pane, /key: \S{16,}.*What next\?/s);
  expect(await textOf(pane)).not.toContain(key);
  await expect(bar).toContainText("Scripted is waiting for you");
  await expect(page.getByRole("link", { name: "notes" })).toContainText("Waiting");
  await enter(page, "stop");
  await expect(page.getByText("The agent in notes has finished")).toBeVisible();
  await button(bar, "Review").click();
  await expect(file(page, "NOTES.md")).toContainText("note");
  await expect(bar).toContainText(/has finished.*1 change · new commits/);

  await go("Secrets");
  const row = page.getByRole("row", { name: "SCRIPTED_KEY" });
  await expect(row).toContainText(/Stored.*api\.model\.test.*notes/);
  await expectAccessible(page);
  expect(await page.content()).not.toContain(key);
  await act(page, "SCRIPTED_KEY", "Revoke…");
  await expect(dialog).toContainText(/1 sandbox:notes/);
  await button(dialog, "Revoke").click();
  await expect(page.getByText("No secrets yet")).toBeVisible();

  await go("Sandboxes");
  await button(page, "New agent").click();
  await button(dialog, "Start agent").click();
  await button(dialog, "Sign in with your browser").click();
  await expect(bar).toContainText("Scripted is waiting for you");
  expect(JSON.parse(await world.cli("secret", "ls", "--json"))).toMatchObject([
    { name: "SCRIPTED_TOKEN", source: "sign-in" },
  ]);

  // The first sandbox has a placeholder for the pasted key alone.
  await page.getByRole("link", { name: "notes" }).click();
  await button(bar, "Resume").click();
  await dialog.getByRole("textbox", { name: "API key" }).fill(key);
  await page.keyboard.press("Enter");
  await expect(bar).toContainText("Scripted is waiting for you");
  await expectText(pane, /What next\?$/);
  closeProvider();
});

test("a sandbox is made on an imported image with a secret, and is committed", async ({ page, world }) => {
  await world.open(page, "/secrets");
  const dialog = page.getByRole("dialog");
  const field = (name: string) => dialog.getByRole("textbox", { name, exact: true });
  await button(page, "New secret").click();
  await field("Name").fill("no good");
  await dialog.getByRole("radio", { name: "Ask a command" }).click();
  await field("Command").fill(`printf %s "made up value"`);
  await button(dialog, "Save secret").click();
  await expect(dialog.getByRole("alert")).toContainText("cannot be a secret's name");
  await field("Name").fill("DEPLOY");
  await button(dialog, "Save secret").click();
  await expect(page.getByRole("row", { name: "DEPLOY" })).toContainText("From printf '%s' 'made up value'");

  await page.getByRole("link", { name: "Images" }).click();
  await button(page, "Import…").click();
  await dialog.getByLabel("Archive").setInputFiles(busyboxArchive(world));
  await button(dialog, "Import").click();
  const onImage = page.getByRole("button", { name: "New sandbox on tiny-box" });
  await expect(dialog).toBeHidden();
  await expectAccessible(page);
  await onImage.click();
  await field("Name").fill("work");
  await dialog.getByRole("combobox", { name: "Secrets" }).selectOption("DEPLOY");
  await dialog.getByRole("combobox", { name: "Form of DEPLOY" }).selectOption("file");
  await expect(dialog.getByRole("region", { name: "What it can reach" })).toContainText(
    /The image tiny-box.*DEPLOY real value, in a file/,
  );
  await button(dialog, "Create sandbox").click();
  await page.getByRole("tab", { name: "Settings" }).click();
  await expect(page.getByRole("tabpanel")).toContainText(/DEPLOY real value, in a file.*tiny-box/);
  expect(await world.sh("work", "echo kept > /installed; busybox wc -c < /run/secrets/DEPLOY")).toBe("13\n");

  await button(page, "More actions").click();
  await page.getByRole("menuitem", { name: "Commit to an image…" }).click();
  await field("Name").fill("tools");
  await button(dialog, "Commit").click();
  await button(page, "Show").click();
  await expect(page.getByRole("row", { name: "tools" })).toContainText(/Committed.*2 layers/);
  await act(page, "tools", "Export…");
  const [download] = await Promise.all([page.waitForEvent("download"), button(dialog, "Download").click()]);
  expect(execFileSync("tar", ["-tf", await download.path()]).toString()).toContain("oci-layout");
  await act(page, "tools", "Remove…");
  await button(dialog, "Remove").click();
  await expect(page.getByRole("row", { name: "tools" })).toBeHidden();
});
