import { existsSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@draftbox/sdk";
import { promptOf, serve } from "./approvals";
import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";
import { enter, expectText, readyShell } from "./terminal";

test("curl waits for one click, a grant is remembered and revoked, and a port is a link", async ({ page, world }) => {
  const { port, requests } = await serve();
  const host = `shop.test:${port}`;
  await world.create("work", await world.project("shop"), "--add-host", "shop.test:127.0.0.1");
  await world.open(page, "/sandboxes/work/terminals?new=1");
  const [shell, prompt] = [await readyShell(page), promptOf(page)];

  await enter(page, `curl -sS ${host}/first`);
  const allow = prompt.getByRole("button", { name: `Allow for this sandbox net:egress:${host} in work` });
  await expect(allow).toBeEnabled();
  await expect(prompt.getByRole("button", { name: /allow/i })).toHaveText([/once/, /sandbox/, /project/, /^Always/]);
  await expect(page.getByRole("link", { name: "Inbox 1" })).toBeVisible();
  await expect(shell.getByRole("textbox")).toBeFocused();
  await page.keyboard.press("Enter");
  // Nor does Enter approve on the button itself.
  await page.keyboard.press("Control+Shift+G");
  await expect(prompt).toBeFocused();
  await allow.press("Enter");
  await page.keyboard.press("Escape");
  await expectAccessible(page);
  expect(JSON.parse(await world.cli("approvals", "--json"))).toHaveLength(1);
  expect(requests).toEqual([]);

  await allow.click();
  await expectText(shell, /\/FIRST/);
  await enter(page, `curl -sS ${host}/second; python3 -m http.server 8000`);
  await expectText(shell, /\/SECOND/);
  await expect(prompt).toBeHidden();

  await page.getByRole("tab", { name: "Network" }).click();
  const connections = page.getByRole("region", { name: "Connections" }).getByRole("row", { name: host });
  await expect(connections).toHaveText([/Closed[1-9]\d* B[1-9]\d* B/, /Closed/]);
  await button(page, "Forward 8000").click();
  const link = page.getByRole("region", { name: "Ports" }).getByRole("link");
  await expect(link).toHaveAttribute("rel", "noopener noreferrer");
  await expectAccessible(page);
  const [served] = await Promise.all([page.context().waitForEvent("page"), link.click()]);
  await expect(served.getByRole("link", { name: "README.md" })).toBeVisible();
  expect(await served.evaluate(() => [window.opener, document.referrer, localStorage.length])).toEqual([null, "", 0]);
  await served.close();

  await button(page, `Revoke net:egress:${host}`).click();
  await expect(page.getByRole("region", { name: "Grants" })).toContainText("None yet");
  // A question that was put off shows again when it is asked anew.
  const putOff = await world.cli("exec", "work", "-d", "--", "curl", `${host}/third`);
  await button(prompt, "Leave in the inbox").click();
  await expect(page).toHaveTitle("(1) Draftbox");
  await world.cli("kill", putOff.trim());
  await expect(page).toHaveTitle("Draftbox");
  const third = world.cli("exec", "work", "--json", "--", "sh", "-c", `curl -sS ${host}/third || true`);
  await button(prompt, "Deny").click();
  const toAgent = "Do not try again";
  expect(JSON.parse(await third).blocked[0].hint).toContain(toAgent);
  expect(requests).toEqual(["/first", "/second"]);
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(page.getByRole("list", { name: "Blocked" })).toContainText(host);
  await expect(page.getByRole("tabpanel")).not.toContainText(toAgent);
  for (const line of [
    `Approved ${host}`,
    `Connected to ${host}`,
    `Revoked net:egress:${host}`,
    "Forwarded port 8000",
  ]) {
    await expect(page.getByRole("tabpanel")).toContainText(line);
  }
});

test("a push in a script is denied and approved, and hostile text stays text", async ({ page, world }) => {
  const script = 'git init -q --bare /tmp/remote\ngit push -q /tmp/remote "HEAD:refs/heads/$1"\necho "ended with $?"\n';
  await world.create("work", await world.project("shop", { "ship.sh": script }));
  await world.open(page, "/sandboxes/work/terminals?new=1");
  const [shell, prompt] = [await readyShell(page), promptOf(page)];

  await enter(page, String.raw`sh ship.sh $'<img src=x onerror=alert(1)>\u202e\e[2J\u0430'`);
  await expect(prompt.locator("pre")).toContainText("<img src=x onerror=alert(1)>");
  await expect(prompt.locator("pre")).not.toContainText("\u202e");
  await expect(prompt.locator("pre mark").last()).toHaveText("\u0430\\u{430}");
  await expect(button(prompt, "Deny")).toBeEnabled();
  await prompt.getByRole("textbox", { name: "Reason" }).fill("Open a pull request");
  await page.keyboard.press("Enter");
  await expectText(shell, /ended with 126/);
  await expect(shell.getByRole("textbox")).toBeFocused();

  await enter(page, "sh ship.sh good");
  await prompt.getByRole("button", { name: "Allow once" }).click();
  await expectText(shell, /ended with 0/);
  expect(await world.sh("work", "git -C /tmp/remote branch")).toBe("  good\n");
  await page.getByRole("link", { name: "Inbox" }).click();
  await expect(page.getByRole("region", { name: "Recent answers" }).getByRole("row", { name: "push" })).toHaveText([
    /Allowed once/,
    /<img.*DeniedOpen a pull request/,
  ]);

  await page.getByRole("link", { name: "Audit" }).click();
  await expect(page.getByRole("row", { name: "approval.denied" })).toContainText(/youwork.*<img/);
  await button(page, "Verify").click();
  await expect(page.getByText("The log was intact")).toBeVisible();
  await expectAccessible(page);
  await button(page, "Export").click();
  const exportLines = page.getByRole("menuitem", { name: "As JSON Lines" });
  const [saved] = await Promise.all([page.waitForEvent("download"), exportLines.click()]);
  expect(world.read(await saved.path())).toContain('"type":"approval.denied"');
});

test("the inbox keeps what was missed, a click answers one question, and an apply is seen first", async ({
  page,
  world,
}) => {
  const project = await world.project("shop");
  const endpoint = await world.cli("endpoint");
  const token = await world.cli("token", "create", "--role", "agent", "--name", "<b>bot", "--project", project);
  const agent = createClient({ endpoint, token });
  await agent.POST("/v1/sandboxes", { body: { name: "work", project } });
  const ask = (body: { kind: "apply" | "connection"; action?: string; paths?: string[] }) =>
    agent.POST("/v1/sandboxes/{name}/approvals", { params: { path: { name: "work" } }, body });
  await ask({ kind: "connection", action: "missed.test:443" });

  await world.open(page, "/inbox");
  const [missed, grants] = [page.getByRole("region", { name: "Missed" }), page.getByRole("region", { name: "Grants" })];
  await expect(missed).toContainText("agent <b>bot");
  await expect(button(missed, "Deny")).toBeEnabled();
  await expectAccessible(page);
  await missed.getByRole("button", { name: "Allow for this project" }).click();
  await expect(grants).toContainText("net:egress:missed.test:443in every sandbox of shop");
  await button(page, "Add a grant…").click();
  await page.getByRole("combobox", { name: "Holds in" }).selectOption("The sandbox work");
  const host = page.getByRole("textbox", { name: "Host and port" });
  await host.fill("https://added.test/");
  await host.press("Enter");
  await expect(page.getByRole("alert")).toBeVisible();
  await host.fill(" Added.test:443 ");
  await host.press("Enter");
  await expect(grants).toContainText("net:egress:added.test:443in work");

  await page.getByRole("link", { name: "Sandboxes" }).click();
  const prompt = promptOf(page);
  await ask({ kind: "connection", action: "one.test:443" });
  await ask({ kind: "connection", action: "two.test:443" });
  await expect(prompt).toContainText("1 of 2");
  const once = prompt.getByRole("button", { name: "Allow once" });
  await expect(once).toBeEnabled();
  await once.hover();
  // The first is answered elsewhere in the middle of a click, and the second takes its place.
  await page.mouse.down();
  await world.cli("deny", JSON.parse(await world.cli("approvals", "--json"))[0].id);
  await expect(prompt.locator("pre")).toHaveText("two.test:443");
  await expect(once).toBeEnabled();
  await page.mouse.up();
  await button(prompt, "Deny").click();
  await expect(prompt).toBeHidden();
  const { data: all = [] } = await agent.GET("/v1/approvals", { params: { query: { state: "all" } } });
  expect(all.map(({ state }) => state)).toEqual(["approved", "denied", "denied"]);

  await world.sh("work", "echo asked > a.txt; echo other > b.txt");
  await ask({ kind: "apply", paths: ["a.txt"] });
  await world.sh("work", "echo later > a.txt");
  await prompt.getByRole("link", { name: "See what it would write" }).click();
  await expect(page.getByText("These changes wait for your approval")).toBeVisible();
  await expect(file(page, "a.txt")).toContainText("asked");
  await expect(file(page, "b.txt")).toBeHidden();
  await page.getByRole("button", { name: "Apply Writes" }).click();
  await expect(page.getByText("This request no longer waits")).toBeVisible();
  expect(world.read(project, "a.txt")).toBe("asked\n");

  await world.sh("work", "echo all: > Makefile");
  await ask({ kind: "apply" });
  const flagged = page.getByRole("dialog", { name: "Apply 1 flagged change?" });
  await prompt.getByRole("button", { name: "Apply Writes" }).click();
  await expect(flagged.getByRole("list", { name: "Flagged" })).toContainText("Makefile");
  await page.keyboard.press("Enter");
  await expect(flagged).toBeHidden();
  expect(JSON.parse(await world.cli("approvals", "--json"))).toHaveLength(1);
  expect(existsSync(join(project, "Makefile"))).toBe(false);
  await prompt.getByRole("button", { name: "Apply Writes" }).click();
  await button(flagged, "Apply").click();
  await expect(prompt).toBeHidden();
  await expect.poll(() => existsSync(join(project, "Makefile"))).toBe(true);
});

test("a missed question does not lead to a later sandbox of the same name", async ({ page, world }) => {
  const project = await world.project("shop");
  await world.create("work", project);
  await expect(world.sh("work", "git push")).rejects.toThrow();
  await world.open(page, "/inbox");
  const missed = page.getByRole("region", { name: "Missed" });
  await expect(missed.getByRole("link", { name: "A run" })).toBeVisible();
  await world.cli("rm", "work");
  await world.create("work", project);
  await expect(missed).toContainText("since removed");
  await expect(missed.getByRole("link", { name: "A run" })).toBeHidden();
});
