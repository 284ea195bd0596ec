import { expect, expectAccessible, test } from "./fixtures";
import { withoutBwrap } from "./health.setup";

test("a failing check shows its fix, on the first screen too, until it is mended", async ({ page, world }) => {
  const install = withoutBwrap(world);
  await world.open(page);
  await expect(page.getByRole("alert")).toContainText("sudo apt install bubblewrap");
  await page.getByRole("button", { name: "Open Health" }).click();
  const checks = page.getByRole("region", { name: "Checks" });
  await expect(checks.getByRole("status")).toContainText("Sandboxes cannot run");
  const failing = checks.getByRole("listitem").filter({ has: page.getByRole("img", { name: "Fails" }) });
  await expect(failing).toContainText("is not on PATH");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await failing.getByRole("button", { name: "Copy" }).first().click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("sudo apt install bubblewrap");
  await expect(page.getByRole("region", { name: "Manager" })).toContainText((await world.cli("endpoint")).trim());
  await expectAccessible(page);

  install();
  await page.getByRole("button", { name: "Check again" }).click();
  await expect(checks).toContainText("trial command ran in bubblewrap");
  await expect(failing).toHaveCount(0);
});

test("clean-up lists first, and keeps unapplied work", async ({ page, world }) => {
  const project = await world.project("shop");
  for (const name of ["idle", "busy"]) {
    await world.create(name, project);
    await world.sh(name, name === "busy" ? "echo more >> README.md" : "true");
    await world.cli("stop", name);
  }
  await world.open(page, "/health");
  const cleanUp = page.getByRole("region", { name: "Clean up" });
  const find = async (age: string) => {
    await cleanUp.getByRole("textbox", { name: "Unused for" }).fill(age);
    await cleanUp.getByRole("button", { name: "Find old sandboxes" }).click();
  };
  await find("");
  await expect(cleanUp).toContainText("There is nothing to remove");
  await find("soon");
  await expect(cleanUp.getByRole("alert")).toContainText("not a duration");
  await find("1ms");
  await expect(cleanUp.getByRole("row", { name: "busy" })).toContainText("Kept for 1 unapplied change");
  expect(await world.cli("ls")).toContain("idle");
  await world.create("late", project);
  await world.cli("stop", "late");
  await cleanUp.getByRole("button", { name: "Remove 1 sandbox" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(cleanUp).toContainText("Removed 1 sandbox");
  const left = await world.cli("ls");
  expect(left).toContain("busy");
  expect(left).toContain("late");
  expect(left).not.toContain("idle");
});
