import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";
import { withSSHD } from "./sshd";
import { stepOf, withStandIn } from "./standin";
import { enter, expectText, readyShell } from "./terminal";
import type { World } from "./world";

async function lima(world: World) {
  return (await (await world.api()).GET("/v1/machines/{name}", { params: { path: { name: "lima" } } })).data;
}

async function starts(world: World): Promise<number> {
  const { data = [] } = await (await world.api()).GET("/v1/audit");
  return data.filter(({ type }) => type === "machine.starting").length;
}

test("the first run prepares the VM, outlasts a failure and leads to a terminal", async ({ page, world }) => {
  const vm = await withStandIn(world);
  vm.on("hold-download", "fail-provision", "noise");
  const project = await world.project("shop");
  await world.open(page, `/?${new URLSearchParams({ project })}`);
  await expect(page.getByText("Draftbox prepares one small VM")).toBeVisible();
  await page.keyboard.press("n");
  await expect(page.getByRole("region", { name: "What it can reach" })).toContainText("The machine's tools");
  await page.getByRole("textbox", { name: "Project folder" }).fill("~/shop");
  await expect(page.getByRole("combobox", { name: "Base" }).getByRole("option")).toHaveText(["Frozen"]);
  await page.getByRole("combobox", { name: "Machine" }).selectOption("local");
  await expect(page.getByRole("combobox", { name: "Base" }).getByRole("option")).toHaveText(["Frozen", "Live"]);
  await page.keyboard.press("Escape");
  expect(await starts(world)).toBe(0);

  await button(page, "Prepare the VM").click();
  await expect(stepOf(page, "download")).toContainText(/1 MiB of 4 MiB.*\d m?s/);
  await expect(page.getByRole("progressbar")).toHaveAttribute("value", "0.25");
  await button(page, "Log").click();
  vm.off("hold-download");
  await expect(stepOf(page, "provision").getByRole("img")).toHaveAccessibleName("Failed");
  await expect(page.getByRole("alert")).toContainText("could not install bubblewrap");
  await expect(page.getByRole("log")).toContainText("E: Unable to locate package");
  await expect(page.getByRole("log")).toContainText("<img src=x onerror=alert(1)>");
  await expect(page.getByRole("log")).not.toContainText("\u202e");
  await expectAccessible(page);

  vm.off("fail-provision");
  await button(page, "Try again").click();
  await button(page, "Start a sandbox on shop").click();
  const shell = await readyShell(page);
  await enter(page, "cat README.md");
  await expectText(shell, /^# Hello$/m);
  await expect(page.getByRole("link", { name: "lima", exact: true })).toBeVisible();

  // The page still has the terminal in its layout, and must not boot the VM for its last screen.
  await page.goto("about:blank");
  await world.cli("machine", "stop", "-f", "lima");
  await world.open(page);
  await expect(page.getByRole("heading", { name: "This sandbox is stopped" })).toBeVisible();
  expect(await starts(world)).toBe(2);
  vm.on("hold-boot");
  await page.keyboard.press("t");
  await expect(stepOf(page, "boot").getByRole("img")).toHaveAccessibleName("Under way");
  vm.off("hold-boot");
  await readyShell(page);
});

test("a machine is stopped, resized and deleted, and loses no work unasked", async ({ page, world }) => {
  const vm = await withStandIn(world, "local");
  await world.create("work", await world.project("shop"), "--machine", "lima");
  await world.sh("work", "echo new > a.txt");
  await world.cli("exec", "work", "-d", "--", "sleep", "120");
  await world.open(page, "/sandboxes/work/changes");
  await expect(file(page, "a.txt")).toBeVisible();
  await page.keyboard.press("Shift+M");
  const [card, dialog] = [page.getByRole("region", { name: "lima" }), page.getByRole("dialog")];
  await expect(card).toContainText("1 running");
  await expect(page.getByRole("region", { name: "local" }).getByRole("button")).toHaveCount(0);
  await expectAccessible(page);

  await button(card, "Stop").click();
  await expect(dialog).toContainText('runs are live in "work"');
  await page.keyboard.press("Enter");
  await expect(dialog).toBeHidden();
  expect(await world.cli("ps", "work")).toContain("sleep 120");
  await button(card, "Stop").click();
  await button(dialog, "Stop anyway").click();
  await expect(card.getByRole("status")).toHaveText("Stopped");

  await button(card, "Resize…").click();
  await dialog.getByRole("textbox", { name: "Disk" }).fill("1g");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("can only grow");
  await dialog.getByRole("textbox", { name: "Disk" }).fill(" 200G ");
  await page.keyboard.press("Enter");
  await expect(card).toContainText("200 GiB of disk");

  // Opening Changes starts it, but having it open does not undo a stop.
  vm.on("hold-boot");
  await page.goBack();
  await expect(stepOf(page, "boot").getByRole("img")).toHaveAccessibleName("Under way");
  vm.off("hold-boot");
  await expect(file(page, "a.txt")).toBeVisible();
  await world.cli("start", "work");
  await world.cli("machine", "stop", "lima");
  await expect(page.getByRole("heading", { name: "The machine lima is stopped" })).toBeVisible();
  await page.getByRole("tab", { name: "Snapshots" }).click();
  await expect(page.getByRole("heading", { name: "No snapshots yet" })).toBeVisible();
  expect(await starts(world)).toBe(2);

  await page.keyboard.press("Shift+M");
  await button(card, "Start").click();
  await expect(card.getByRole("status")).toHaveText("Running");
  await button(card, "Delete…").click();
  await button(dialog, "Delete").click();
  await expect(dialog).toContainText("work (1 unapplied change");
  // As the rest of a double click on the first question would.
  await button(dialog, "Delete anyway").dispatchEvent("click", { detail: 2 });
  expect(await lima(world)).toMatchObject({ state: "running", sandboxes: 1 });
  await button(dialog, "Delete anyway").click();
  await expect(card.getByRole("status")).toHaveText("Not made yet");
  await page.getByRole("link", { name: "Audit" }).click();
  await expect(page.getByRole("row", { name: "machine.removed" })).toContainText("youDeleted the machine lima");

  const token = (await world.cli("token", "create", "--role", "viewer")).trim();
  await page.keyboard.press("Shift+M");
  await page.evaluate((value) => localStorage.setItem("draftbox.v1.token", value), JSON.stringify(token));
  const told = page.waitForResponse("**/v1/info");
  await page.reload();
  await told;
  await expect(card).toContainText("Would have");
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
});

test("an SSH host is added, holds a sandbox through a cut link, and is removed", async ({ page, world }) => {
  const host = await withSSHD(world);
  await world.project("shop");
  const profiles = join(world.state, "profiles");
  await world.open(page, "/machines");
  const [card, dialog] = [page.getByRole("region", { name: "far" }), page.getByRole("dialog")];
  const field = (name: string) => dialog.getByRole("textbox", { name, exact: true });
  await button(page, "Add an SSH host").click();
  await page.keyboard.type("far away");
  await field("Host").fill("far");
  await dialog.getByText("More options").press("Enter");
  await field("SSH config file").fill("~/ssh config");
  await field("Folder there").fill("~/drafts");
  await page.keyboard.press("Enter");
  await expect(field("Name")).toHaveAccessibleDescription(/cannot be the name/);
  await field("Name").fill("far");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText(/host key of far.*not known.*fingerprint/);
  await expectAccessible(page);
  host.trust();
  await page.keyboard.press("Enter");
  await expect(card.getByRole("status").first()).toHaveText("Running");
  await expect(button(page, "Add an SSH host")).toBeHidden();

  mkdirSync(profiles, { recursive: true });
  writeFileSync(join(profiles, "remote.yaml"), "name: remote\nextends: standard\nmachine: far\n");
  await page.keyboard.press("n");
  await field("Project folder").fill("~/shop");
  await dialog.getByRole("combobox", { name: "Base" }).selectOption("live");
  await dialog.getByRole("combobox", { name: "Profile" }).selectOption("remote");
  await expect(dialog.getByRole("combobox", { name: "Machine" })).toHaveValue("far");
  await button(page, "Create sandbox").click();
  const shell = await readyShell(page);
  await enter(page, "kept=yes; cat README.md | tee copy.md");
  await expectText(shell, /^# Hello$/m);

  host.cut();
  const banner = page.getByRole("status").filter({ hasText: "Draftbox keeps trying" });
  await expect(banner).toContainText("far cannot be reached");
  await expect(page.getByRole("link", { name: "Unreachable" })).toBeVisible();
  await expectAccessible(page);
  host.mend();
  await expect(banner).toBeHidden();
  await expect(shell.getByRole("status")).toBeHidden();
  await enter(page, "echo $kept");
  await expectText(shell, /^yes$/m);

  await page.getByRole("link", { name: "Machines" }).click();
  expect(readdirSync(join(host.home, "drafts"))).toHaveLength(1);
  await button(card, "Remove…").click();
  await expect(dialog).toContainText("and 1 sandbox with it");
  await button(dialog, "Remove").click();
  await expect(dialog).toContainText("would drop the work");
  await button(dialog, "Remove anyway").click();
  await expect(button(page, "Add an SSH host")).toBeVisible();
  expect(readdirSync(join(host.home, "drafts"))).toEqual([]);
});
