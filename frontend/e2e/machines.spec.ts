import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";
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
