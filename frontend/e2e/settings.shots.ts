import { expect, shoot, test } from "./fixtures";

test("settings", async ({ page, world }) => {
  await world.create("plain", await world.project("notes"));
  await world.open(page, "/sandboxes/plain/settings");
  await shoot(page, "settings-empty");

  const project = await world.project("shop", { "README.md": "# Shop\n", ".env": "KEY=1", ".env.local": "KEY=2" });
  const [fixtures, reports] = [await world.project("fixtures"), await world.project("reports")];
  const mounts = ["--mount", `${fixtures}:/data`, "--mount", `${reports}:/reports:rw`];
  await world.create("fix-checkout", project, "--mem", "2g", "--timeout", "10m", "--env", "NODE_ENV=test", ...mounts);
  await world.open(page, "/sandboxes/fix-checkout/settings");
  await page.getByRole("textbox", { name: "Memory" }).fill("512");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "settings-failing");

  await page.getByRole("button", { name: "Cancel" }).click();
  await page.getByRole("button", { name: "Remove…" }).scrollIntoViewIfNeeded();
  await shoot(page, "settings-busy");

  await page.getByRole("button", { name: "Add a mount" }).click();
  await page.getByRole("textbox", { name: "Folder or file on the host" }).fill("~/exports");
  await page.getByRole("radio", { name: "Writable" }).click();
  await shoot(page, "settings-mount");
});
