import { createClient } from "@draftbox/sdk";
import { expect, shoot, test } from "./fixtures";

test("activity", async ({ page, world }) => {
  const name = "fix-checkout";
  await world.create(name, await world.project("shop", { "cart.js": "// The cart\n", "README.md": "# Shop\n" }));
  await world.open(page, `/sandboxes/${name}/activity`);
  await expect(page.getByRole("heading", { name: "Nothing has run yet" })).toBeVisible();
  await shoot(page, "activity-empty");

  const token = await world.cli("token", "create", "--role", "owner", "--name", "build-bot");
  const api = createClient({ endpoint: await world.cli("endpoint"), token });
  const run = (command: string[], more = {}) =>
    api.POST("/v1/sandboxes/{name}/runs", { params: { path: { name } }, body: { command, wait: true, ...more } });
  for (const word of "cart total price tax coupon order stock basket refund invoice".split(" ")) {
    await run(["find", ".", "-name", `*${word}*`]);
  }
  await world.sh(name, "echo 'export const tax = 0.2;' | tee -a cart.js >tax.js");
  await world.cli("apply", name);
  await world.cli("update", name, "--mem", "512m");
  await run(["sleep", "30"], { timeout: "1s" });
  await run(["unshare", "--user", "true"]);
  await run(["git", "log", "--stat"]);
  await run(["tail", "-f", "cart.js"], { wait: false, timeout: "2m" });
  await expect(page.getByRole("link", { name: "Watch in Terminals" })).toBeVisible();
  await shoot(page, "activity-busy");

  await page.getByRole("radio", { name: "Failures" }).click();
  await page.getByRole("button", { name: /unshare/ }).click();
  await expect(page.getByRole("region", { name: "Output" })).toContainText("not permitted");
  await shoot(page, "activity-failing");
});
