import { expect, shoot, test } from "./fixtures";
import { withoutBwrap } from "./health.setup";

test("health", async ({ page, world }) => {
  const project = await world.project("storefront");
  for (const [name, script] of [
    ["try-vite", "head -c 30M /dev/zero > ~/cache"],
    ["fix-links", "echo more >> README.md"],
  ] as const) {
    await world.create(name, project);
    await world.sh(name, script);
    await world.cli("stop", name);
  }
  await world.open(page, "/health");
  await expect(page.getByText("Checked at")).toBeVisible();
  await shoot(page, "health-empty");
  await page.getByRole("textbox", { name: "Unused for" }).fill("1ms");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Remove 1 sandbox" }).focus();
  await shoot(page, "health-busy");
});

test("a machine without bubblewrap", async ({ page, world }) => {
  withoutBwrap(world);
  await world.open(page);
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "welcome-failing");
  await page.getByRole("button", { name: "Open Health" }).click();
  await expect(page.getByText("Checked at")).toBeVisible();
  await shoot(page, "health-failing");
});
