import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, shoot, test } from "./fixtures";

test("the first screen and the new-sandbox flow", async ({ page, world }) => {
  const shop = await world.project("code/storefront", {
    "draftbox.yaml": "hide: [secrets/**]\nmounts:\n  - ~/datasets:/mnt/data\n  - ~/reports:/mnt/out:rw\n",
  });
  for (const folder of ["datasets", "reports", "code/scratch"]) {
    mkdirSync(join(world.home, folder));
  }
  for (const file of [".env", ".env.production"]) {
    writeFileSync(join(shop, file), "KEY=1\n");
  }
  await world.open(page);
  await expect(page.getByRole("button", { name: "Try an empty sandbox" })).toBeVisible();
  await shoot(page, "welcome-empty");
  for (const name of ["handbook", "billing-api"]) {
    await world.cli("run", "--project", await world.project(`code/${name}`), "--", "true");
  }
  await page.goto("about:blank");
  await world.open(page, `/?${new URLSearchParams({ project: shop })}`);
  await expect(page.getByRole("listitem")).toHaveCount(3);
  await shoot(page, "welcome-busy");

  await page.getByRole("button", { name: "Choose a folder…" }).click();
  const reach = page.getByRole("region", { name: "What it can reach" });
  await expect(reach.getByRole("list").first()).toBeVisible();
  await shoot(page, "create-empty");
  await page.getByRole("button", { name: "Browse…" }).click();
  await page.getByRole("option", { name: "code" }).click();
  await expect(page.getByRole("option", { name: "storefront" })).toBeVisible();
  await shoot(page, "folders-busy");
  await page.keyboard.press("Escape");
  await page.getByRole("textbox", { name: "Project folder" }).fill("~/code/storefront");
  await expect(reach.getByRole("alert")).toBeVisible();
  await shoot(page, "create-untrusted");
  await world.cli("trust", "--project", shop);
  await page.getByRole("textbox", { name: "Memory" }).fill("512");
  await expect(page.getByText("has no unit")).toBeVisible();
  await shoot(page, "create-failing");
  await page.getByRole("textbox", { name: "Memory" }).clear();
  await page.getByRole("textbox", { name: "Name" }).fill("upgrade-react");
  await expect(reach.getByRole("list").last()).toContainText(".env");
  await shoot(page, "create-busy");
  // A real one is made too quickly to be seen.
  await page.route("**/v1/sandboxes", (route) => route.request().method() === "POST" || route.continue());
  const transfer = { project: shop, files: 12_480, total_files: 30_112, bytes: 96 << 20, total_bytes: 241 << 20 };
  await page.route("**/v1/transfers", (route) => route.fulfill({ json: [transfer] }));
  await page.getByRole("button", { name: "Create sandbox" }).click();
  await expect(page.getByText("Copying 12,480")).toBeVisible();
  await shoot(page, "create-waiting");
});
