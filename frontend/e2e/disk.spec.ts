import { expect, expectAccessible, test } from "./fixtures";

test("disk use draws alerts and meets its cap, and clean-up lists first and keeps unapplied work", async ({
  page,
  world,
}) => {
  const project = await world.project("shop");
  for (const name of ["idle", "busy"]) {
    await world.create(name, project);
    await world.sh(name, name === "busy" ? "echo more >> README.md" : "head -c 3M /dev/urandom > ~/cache");
    await world.cli("stop", name);
  }
  await world.open(page, "/disk");
  const limits = page.getByRole("region", { name: "Limits" });
  const set = async (name: string, size: string) => {
    await limits.getByRole("textbox", { name }).fill(size);
    await page.keyboard.press("Enter");
  };
  const rows = page.getByRole("region", { name: "By sandbox" }).getByRole("row");
  await expect(rows).toHaveText([/Total/, /^idle.*3(\.\d)? MiB$/, /^busy/]);
  await set("Alert size", "2");
  await expect(limits.getByRole("alert")).toContainText("has no unit");
  await set("Alert size", "2m");
  await expect(rows.filter({ has: page.getByRole("img", { name: "Over the alert size" }) })).toHaveText([/^idle/]);
  await expect(page.getByRole("link", { name: "Disk" }).getByRole("img", { name: "Has an alert" })).toBeVisible();
  await set("Cap on the total", "1m");
  await expect(page.getByRole("region", { name: "Total" })).toContainText("of a cap of 1 MiB");
  await expect(world.create("late", project)).rejects.toThrow(/cap/);
  await expectAccessible(page);
  await set("Cap on the total", "");
  await expect(page.getByRole("region", { name: "Total" })).toContainText("with no cap");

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
  await expect(rows.filter({ hasText: "idle" })).toHaveCount(0);
  const left = await world.cli("ls");
  expect(left).toContain("busy");
  expect(left).toContain("late");
  expect(left).not.toContain("idle");
});
