import { expect, shoot, test } from "./fixtures";
import { withoutBwrap } from "./health.setup";

test("health", async ({ page, world }) => {
  await world.open(page, "/health");
  await expect(page.getByText("Checked at")).toBeVisible();
  await shoot(page, "health-empty");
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
