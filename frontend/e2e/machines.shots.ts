import { button, file } from "./find";
import { expect, shoot, test } from "./fixtures";
import { stepOf, withStandIn } from "./standin";
import { readyShell } from "./terminal";

test.slow();

test("a computer without Lima", async ({ page, world }) => {
  Object.assign(world.env, { DRAFTBOX_MACHINE: "lima" });
  await world.open(page);
  await expect(page.getByRole("alert")).toContainText(/limactl is not installed.*Install Lima/);
  await shoot(page, "first-run-no-lima");
});

test("the first run", async ({ page, world }) => {
  const vm = await withStandIn(world);
  vm.on("hold-download", "hold-provision", "fail-provision");
  await world.open(page);
  await expect(button(page, "Prepare the VM")).toBeVisible();
  await shoot(page, "first-run");
  await button(page, "Prepare the VM").click();
  await expect(page.getByRole("progressbar")).toHaveAttribute("value", "0.25");
  await shoot(page, "first-run-download");
  vm.off("hold-download");
  await button(page, "Log").click();
  await expect(page.getByRole("log")).toContainText("Installing");
  await shoot(page, "first-run-provision");
  vm.off("hold-provision");
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "first-run-failed");
  await page.getByRole("link", { name: "Machines" }).click();
  await shoot(page, "machines-broken");
});

test("machines", async ({ page, world }) => {
  const vm = await withStandIn(world, "local");
  await world.project("shop");
  await world.open(page, "/machines");
  const card = page.getByRole("region", { name: "lima", exact: true });
  await expect(card).toContainText("Not made yet");
  await shoot(page, "machines-absent");

  vm.on("hold-download");
  await page.keyboard.press("n");
  await page.getByRole("textbox", { name: "Project folder" }).fill("~/shop");
  await page.getByRole("combobox", { name: "Machine" }).selectOption("lima");
  await page.getByRole("textbox", { name: "Name", exact: true }).fill("work");
  await button(page, "Create sandbox").click();
  await expect(page.getByRole("dialog").getByRole("progressbar")).toBeVisible();
  await shoot(page, "machine-in-new-sandbox");
  vm.off("hold-download");
  await readyShell(page);
  await world.sh("work", "echo new > a.txt");

  await page.getByRole("link", { name: "Machines" }).click();
  await button(card, "Resize…").click();
  await shoot(page, "machines-resize");
  await page.keyboard.press("Escape");
  await button(card, "Delete…").click();
  await button(page, "Delete").click();
  await expect(button(page, "Delete anyway")).toBeVisible();
  await shoot(page, "machines-refused");
  await page.keyboard.press("Escape");

  await page.evaluate(() => location.assign("#/sandboxes/work/changes"));
  await expect(file(page, "a.txt")).toBeVisible();
  await world.cli("machine", "stop", "-f", "lima");
  await expect(button(page, "Start the machine")).toBeVisible();
  await shoot(page, "machine-stopped-in-changes");
  vm.on("hold-boot");
  await button(page, "Start the machine").click();
  await expect(stepOf(page, "boot").getByRole("img")).toHaveAccessibleName("Under way");
  await shoot(page, "machine-starting-in-changes");
  await page.keyboard.press("t");
  await shoot(page, "machine-starting-in-terminals");
  await page.getByRole("link", { name: "Machines" }).click();
  await shoot(page, "machines-starting");
  vm.off("hold-boot");
  await expect(card.getByRole("status")).toHaveText("Running");
});
