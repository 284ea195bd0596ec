import { expect, shoot, test } from "./fixtures";

test("tokens", async ({ page, world }) => {
  const [shop, docs] = [await world.project("storefront"), await world.project("handbook")];
  await world.open(page, "/tokens");
  await expect(page.getByText("No tokens yet")).toBeVisible();
  await shoot(page, "tokens-empty");
  await world.cli("token", "create", "--role", "viewer", "--name", "dashboard");
  await world.cli(
    "token",
    "create",
    "--role",
    "agent",
    "--name",
    "nightly-fixes",
    "--project",
    shop,
    "--project",
    docs,
  );
  await page.getByRole("button", { name: "New token" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("review-bot");
  await page.getByRole("textbox", { name: "Project" }).fill("~/storefornt");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "tokens-failing");
  await page.getByRole("textbox", { name: "Project" }).fill("~/storefront");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row", { name: "review-bot" })).toBeVisible();
  await shoot(page, "tokens-busy");
});
