import { createClient } from "@draftbox/sdk";
import { expect, expectAccessible, test } from "./fixtures";

test("the timeline tells of runs, denials and applies, as text", async ({ page, world }) => {
  await world.create("work", await world.project("shop"));
  await world.open(page, "/sandboxes/work/activity");
  const entries = page.getByRole("tabpanel").getByRole("listitem");
  const entry = (hasText: string) => entries.filter({ hasText });
  await expect(page.getByRole("heading", { name: "Nothing has run yet" })).toBeVisible();
  await expect(entry("Sandbox created")).toBeVisible();

  await world.cli("exec", "work", "--", "touch", "<img src=x onerror=alert(1)>", "red\u001b[31m");
  await world.cli("apply", "work");
  await world.sh("work", "unshare -U true; unshare -U true; echo refused >&2; exit 3").catch(() => {});
  await expect(entry("touch")).toContainText("touch '<img src=x onerror=alert(1)>' 'red\\e[31m'");
  await expect(entry("touch")).toContainText("by you");
  await expect(entry("Applied 2 changes")).toContainText("<img src=x onerror=alert(1)>");
  await expect(entry("unshare")).toContainText("Failed, exit 3");
  await expect(entry("unshare")).toContainText("Denied system calls: unshare ×2");

  const api = await world.api();
  const command = ["sh", "-c", "unshare -U true; sleep 120"];
  await api.POST("/v1/sandboxes/{name}/runs", {
    params: { path: { name: "work" } },
    body: { command, timeout: "120s" },
  });
  const live = entry("sleep 120");
  await expect(live).toContainText("by tests");
  await expect(live).toContainText("unshare ×1");
  await expect(live.getByRole("link", { name: "Watch in Terminals" })).toHaveAttribute("href", /terminals\?run=./);
  await entry("exit 3").getByRole("button", { expanded: false }).click();
  await expect(entry("exit 3").getByRole("region", { name: "Output" })).toContainText("refused");
  await expectAccessible(page);
  await live.getByRole("button", { name: "Kill" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Kill" }).click();
  await expect(live).toContainText("Killed, exit");

  for (const [name, texts] of [
    ["Failures", [/exit 3/]],
    ["Denials", [/sleep 120/, /exit 3/]],
    ["Draft", [/Applied 2 changes/]],
  ] as const) {
    await page.getByRole("radio", { name }).click();
    await expect(entries).toHaveText([...texts]);
  }
});

test("a busy agent neither buries a live run nor moves what is being read", async ({ page, world }) => {
  const project = await world.project("shop");
  // Its name must not pass it off as the user.
  const token = await world.cli("token", "create", "--role", "agent", "--name", "browser", "--project", project);
  const agent = createClient({ endpoint: await world.cli("endpoint"), token });
  await agent.POST("/v1/sandboxes", { body: { name: "work", project } });
  const run = (command: string[], wait = true) =>
    agent.POST("/v1/sandboxes/{name}/runs", { params: { path: { name: "work" } }, body: { command, wait } });
  await run(["sleep", "120"], false);
  await run(["false"]);
  await expect.poll(() => world.cli("snap", "ls", "work")).toContain("auto-1");
  for (let i = 0; i < 210; i++) {
    await run(["echo", `step-${i}`]);
  }
  await world.open(page, "/sandboxes/work/activity");
  const entries = page.getByRole("tabpanel").getByRole("listitem");
  const newest = [/sleep 120.*by agent browser/, /step-209/, /step-208/, /step-207/];
  await expect(entries).toHaveText([...newest, "97 more runs succeeded"]);
  await page.getByRole("button", { name: "Show older" }).click();
  await expect(entries).toHaveText([...newest, "197 more runs succeeded"]);

  await run(["echo", "late"]);
  await expect(page.getByRole("button", { name: "1 new" })).toBeVisible();
  await page.getByRole("button", { name: "Show older" }).click();
  await expect(entries).toHaveText([...newest, "207 more runs succeeded", /false.*exit 1/, /Sandbox created/]);
  await expect(page.getByRole("button", { name: "Show older" })).toBeHidden();
  await page.getByRole("button", { name: "1 new" }).click();
  await expect(entries.nth(1)).toContainText("echo late");
});
