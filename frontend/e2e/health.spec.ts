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
