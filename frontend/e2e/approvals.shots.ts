import { promptOf, serve } from "./approvals";
import { button } from "./find";
import { expect, shoot, test } from "./fixtures";
import { enter, expectText, readyShell } from "./terminal";

test("approvals", async ({ page, world }) => {
  const { port } = await serve();
  const project = await world.project("storefront", {
    "compose.yaml": 'services:\n  db:\n    image: postgres\n    ports: ["5432:5432"]\n',
  });
  await world.create("checkout", project, "--add-host", "api.shop.test:127.0.0.1", "--allow", "*.docs.test:443");
  await world.sh("checkout", "curl -s https://telemetry.test || true");
  await world.open(page, "/sandboxes/checkout/terminals?new=1");
  const [shell, prompt] = [await readyShell(page), promptOf(page)];
  await enter(page, `curl api.shop.test:${port}/prices`);
  await expect(button(prompt, "Deny")).toBeEnabled();
  await shoot(page, "approvals-prompt");
  await prompt.getByRole("button", { name: "Allow for this sandbox" }).click();
  await expectText(shell, /PRICES/);

  await enter(page, "python3 -m http.server 3000 & python3 -m http.server 8080 &");
  await enter(page, String.raw`git push --force origin $'m\u0430in\u200b'`);
  await expect(button(prompt, "Deny")).toBeEnabled();
  await world.sh("checkout", "echo 12 > price.txt");
  await (await world.api()).POST("/v1/sandboxes/{name}/approvals", {
    params: { path: { name: "checkout" } },
    body: { kind: "apply", note: "The tests pass with the new price." },
  });
  await expect(prompt).toContainText("1 of 2");
  await shoot(page, "approvals-command");
  await page.getByRole("link", { name: "Inbox" }).click();
  await expect(button(page, "Deny").first()).toBeEnabled();
  await shoot(page, "approvals-inbox");
  await page.getByRole("textbox", { name: "Reason" }).first().fill("Open a pull request instead");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "See what it would write" }).click();
  await expect(page.getByRole("article", { name: "price.txt" })).toContainText("12");
  await shoot(page, "approvals-apply");
  await page.getByRole("button", { name: "Apply Writes" }).click();
  await expect(page.getByText("This request no longer waits")).toBeVisible();

  await page.getByRole("tab", { name: "Network" }).click();
  await button(page, "Forward 3000").click();
  await expect(page.getByRole("region", { name: "Ports" }).getByRole("link")).toBeVisible();
  await shoot(page, "approvals-network");
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(page.getByRole("list", { name: "Blocked" }).first()).toBeVisible();
  await shoot(page, "approvals-activity");
  await page.getByRole("link", { name: "Audit" }).click();
  await button(page, "Verify").click();
  await expect(page.getByText("The log was intact")).toBeVisible();
  await shoot(page, "approvals-audit");
  await page.getByRole("link", { name: "Inbox" }).click();
  await button(page, "Add a grant…").click();
  await shoot(page, "approvals-grant");
  await page.keyboard.press("Escape");
  await page.keyboard.press("n");
  await page.getByRole("textbox", { name: "Project folder" }).fill("~/storefront");
  await page.getByRole("combobox", { name: "Network" }).selectOption("listed");
  await expect(page.getByRole("region", { name: "What it can reach" })).toContainText("Only the listed hosts");
  await shoot(page, "approvals-create");
});
