import { formatCommand } from "../src/kit/format";
import { promptOf } from "./approvals";
import { button } from "./find";
import { expect, expectAccessible, test } from "./fixtures";
import { markup, script, tracker } from "./tools";

test("a server is added, asked about, seen to fail, restarted and removed", async ({ page, world }) => {
  const command = await tracker(world);
  await world.open(page, "/tools");
  const [dialog, prompt] = [page.getByRole("dialog"), promptOf(page)];
  await button(page, "Add a server").click();
  await dialog.getByLabel("Name").fill("tracker");
  await dialog.getByRole("textbox", { name: "Command" }).fill(formatCommand(command));
  await dialog.getByLabel("Secrets").fill("TRACKER_KEY");
  await button(dialog, "Add server").click();
  const card = page.getByRole("region", { name: "tracker", exact: true });
  await button(card, "3 tools").click();
  await expect(card.getByRole("listitem")).toContainText([
    `${markup}\\u{202e}`,
    "create-issue(title, body?)",
    "search",
  ]);

  await world.cli("create", "--name", "work", "--no-project", "--tool", "tracker", "--tool", "ask:tracker.create-*");
  const printed = script(
    world,
    "work",
    `await tracker.crash().catch(({ name }) => console.log(name));
    console.log(textOf(await tracker.createIssue({ title: "${markup}" })));`,
  );
  await expect(prompt).toContainText(`tracker.create-issue {"title":"${markup}"}`);
  await expect(card.getByRole("alert")).toContainText(`at ${markup}`);
  await expectAccessible(page);
  await button(card, "Restart").dispatchEvent("click");
  await expect(card.getByRole("status")).toHaveText("Running");
  await prompt.getByRole("button", { name: "Allow once" }).click();
  expect(await printed).toBe("ToolServerDown\nthe key has 11\n");

  await card.getByRole("link", { name: "work" }).click();
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(page.getByRole("listitem").filter({ hasText: "Called" })).toHaveText([
    /tracker\.create-issueSucceeded.*"title":"<img/,
    /tracker\.crashServer failed/,
  ]);
  await page.getByRole("tab", { name: "Settings" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("Allows tracker.*Asks before tracker.create-*");

  await page.getByRole("link", { name: "Tools" }).click();
  await button(card, "Remove…").click();
  await expect(dialog).toContainText("1 sandbox:work");
  await button(dialog, "Remove").click();
  await expect(page.getByText("No servers yet")).toBeVisible();
});
