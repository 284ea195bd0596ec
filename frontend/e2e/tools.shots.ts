import { promptOf } from "./approvals";
import { button } from "./find";
import { expect, shoot, test } from "./fixtures";
import { script, tracker } from "./tools";

test.slow();

test("no tools", async ({ page, world }) => {
  await world.open(page, "/tools");
  await expect(page.getByText("No servers yet")).toBeVisible();
  await shoot(page, "tools-empty");
  await button(page, "Add a server").click();
  await shoot(page, "tools-add");
});

test("tools at work", async ({ page, world }) => {
  const command = await tracker(world);
  await world.cli("tool", "add", "tracker", "--secret", "TRACKER_KEY", "--", ...command);
  await world.cli("tool", "add", "wiki", "--env", "LOG_LEVEL=info", "--", ...command);
  await world.create("triage", await world.project("storefront"), "--tool", "*", "--tool", "ask:tracker.create-*");
  await world.open(page, "/tools");
  await button(page.getByRole("region", { name: "tracker", exact: true }), "3 tools").click();
  const wiki = `await (await import("draftbox-tools/wiki")).crash().catch(() => {})`;
  await script(world, "triage", `await tracker.search({ query: "checkout fails", limit: 20 }); ${wiki}`);
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "tools-busy");

  await page.getByRole("link", { name: "triage" }).first().click();
  await page.getByRole("tab", { name: "Activity" }).click();
  const issue = { title: "Checkout fails for an empty cart", body: "Seen in 12 reports since Monday." };
  const filed = script(world, "triage", `await tracker.createIssue(${JSON.stringify(issue)})`);
  const allow = promptOf(page).getByRole("button", { name: "Allow once" });
  await expect(allow).toBeEnabled();
  await shoot(page, "tools-prompt");
  await allow.click();
  await filed;
  await expect(page.getByText("Succeeded", { exact: true })).toHaveCount(2);
  await shoot(page, "tools-activity");
  await page.getByRole("tab", { name: "Settings" }).click();
  await page.getByText("Asks before").scrollIntoViewIfNeeded();
  await shoot(page, "tools-settings");
});
