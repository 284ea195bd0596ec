import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";

test("a sign-in link works once, and the sign-in is no cookie", async ({ page, world, browser, context }) => {
  const link = (await world.cli("ui", "--print")).trim();
  const { origin } = new URL(link);
  const response = await page.goto(origin);
  expect(response?.headers()["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
  await expect(page.getByRole("heading", { name: "Sign in to Draftbox" })).toBeVisible();
  await expectAccessible(page);

  await page.goto(link);
  const main = page.getByRole("navigation", { name: "Main" });
  await expect(main).toBeVisible();
  expect(page.url()).not.toContain("signin");
  expect(await context.cookies()).toEqual([]);
  await page.reload();
  await expect(main).toBeVisible();

  const other = await browser.newPage();
  await other.goto(link);
  await expect(other.getByRole("alert")).toContainText("draftbox ui");
  await expect(other.getByRole("navigation")).toHaveCount(0);
  await other.close();

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Draftbox" })).toBeVisible();
  expect(JSON.parse(await world.cli("token", "ls", "--json"))).toEqual([]);
});

test("the page can neither run a script of a stranger's nor reach another port", async ({ browser, world }) => {
  // In a context of its own, since the breaches are meant.
  const page = await browser.newPage();
  await world.open(page);
  const blocked = await page.evaluate(async () => {
    const seen = new Set<string>();
    const all = new Promise<void>((resolve) => {
      addEventListener(
        "securitypolicyviolation",
        (event) => seen.add(event.effectiveDirective).size === 3 && resolve(),
      );
    });
    // The same manager, but not the page's origin.
    const elsewhere = `http://localhost:${location.port}/healthz`;
    document.body.append(Object.assign(document.createElement("script"), { textContent: "document.title = 'ran'" }));
    document.body.append(Object.assign(document.createElement("img"), { src: elsewhere }));
    fetch(elsewhere).catch(() => {});
    await all;
    return [...seen].sort();
  });
  expect(blocked).toEqual(["connect-src", "img-src", "script-src-elem"]);
  expect(await page.title()).not.toBe("ran");
  await page.close();
});

test("a revoked sign-in ends the session at once", async ({ page, world }) => {
  await world.open(page);
  const [token] = JSON.parse(await world.cli("token", "ls", "--json"));
  await world.cli("token", "rm", token.id);
  await expect(page.getByRole("alert")).toContainText("expired, or was revoked");
});

test("the list follows what the CLI does, by project", async ({ page, world }) => {
  const [shop, odd] = [await world.project("shop"), await world.project("<img src=x onerror=alert(1)>\u001b[2J")];
  await world.create("first", shop);
  await world.open(page);
  const list = page.getByRole("navigation", { name: "Sandboxes" });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("first");

  await world.create("second", odd);
  await expect(list.getByRole("heading")).toHaveText(["<img src=x onerror=alert(1)>\\e[2J", "shop"]);
  await world.sh("second", "touch a b");
  await expect(list.getByRole("link", { name: "second" })).toContainText("2 changes");
  await world.cli("exec", "second", "-d", "--", "timeout", "60", "sleep", "60");
  await expect(list.getByRole("link", { name: "second" })).toContainText("1 run");
  await expect(list.getByRole("link", { name: "second" }).locator("path").last()).toHaveAttribute("d", /^M/);
  await world.cli("stop", "second");
  await expect(list.getByRole("link", { name: "second" })).toContainText("Stopped");
  await expectAccessible(page);

  await list.getByRole("searchbox").fill("SHOP");
  await expect(list.getByRole("link")).toHaveText([/first/]);
  await world.cli("rm", "first");
  await expect(page.getByRole("heading", { name: "This sandbox is gone" })).toBeVisible();
});

test("removing a sandbox asks twice before it drops unapplied work", async ({ page, world }) => {
  await world.create("work", await world.project("shop"));
  await world.sh("work", "touch new");
  await world.open(page, "/sandboxes/work/settings");
  const remove = async () => {
    await page.getByRole("button", { name: "More actions" }).click();
    await page.getByRole("menuitem", { name: "Remove" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Remove", exact: true }).click();
    await expect(page.getByRole("dialog")).toContainText("1 unapplied change");
  };
  await remove();
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  expect(await world.cli("diff", "work", "--name-status")).toBe("A\tnew\n");

  await remove();
  await page.getByRole("button", { name: "Remove anyway" }).click();
  await expect(page.getByText("Removed work")).toBeVisible();
  expect(JSON.parse(await world.cli("ls", "--json"))).toEqual([]);
});

test("the keyboard reaches every place, and the theme is remembered", async ({ page, world }) => {
  const project = await world.project("shop");
  await world.create("older", project);
  await world.create("newer", project);
  await world.open(page, "/sandboxes/newer/activity");
  const title = page.getByRole("heading", { level: 1 });
  await expect(title).toHaveText("newer");
  const labels = page.getByRole("navigation", { name: "Main" }).locator(".sidebar-item .sidebar-label");
  expect(new Set(await labels.evaluateAll((all) => all.map((label) => label.clientHeight))).size).toBe(1);
  await page.keyboard.press("j");
  await expect(title).toHaveText("older");
  await page.keyboard.press("5");
  await expect(page.getByRole("tab", { name: "Resources" })).toHaveAttribute("aria-selected", "true");

  const choose = async (words: string) => {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox", { name: "Search commands" }).fill(words);
    await expect(page.getByRole("option", { selected: true })).toContainText(new RegExp(words, "i"));
    await page.keyboard.press("Enter");
  };
  await choose("stop older");
  await expect(page.getByRole("link", { name: "older" })).toContainText("Stopped");
  await choose("newer");
  await expect(title).toHaveText("newer");
  await page.keyboard.press("Control+k");
  await expect(page.getByRole("option", { name: "New sandbox" })).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Next sandbox");
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await choose("dark theme");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await page.reload();
  await expect(title).toHaveText("newer");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await page.getByRole("link", { name: "Disk" }).press("Enter");
  await expect(title).toHaveText("Disk");
});

test("the page says when the manager is away, and catches up when it is back", async ({ page, world }) => {
  const project = await world.project("shop");
  await world.create("before", project);
  await world.open(page);
  await expect(page.getByRole("link", { name: "before" })).toBeVisible();
  await world.killManager();
  const banner = page.getByText("The manager is not answering");
  await expect(banner).toBeVisible();
  await expect(page.getByRole("link", { name: "before" })).toBeVisible();
  await expectAccessible(page);

  await world.create("after", project);
  await expect(banner).toBeHidden();
  await expect(page.getByRole("link", { name: "after" })).toBeVisible();
  await expect(page.getByText("Draftbox is now version")).toBeHidden();
});

test("a page and the app's window say when the manager is of another version", async ({ page, context, world }) => {
  const app = await context.newPage();
  await world.open(page, "/health");
  await world.openAsApp(app);
  await app.getByRole("link", { name: "Health" }).click();
  for (const each of [page, app]) {
    await expect(each.getByRole("region", { name: "Manager" })).toBeVisible();
  }

  await world.killManager();
  // A second build would cost more than the whole test.
  await context.route("**/v1/info", async (route) => {
    const answer = await route.fetch().catch(() => undefined);
    await (answer ? route.fulfill({ json: { ...(await answer.json()), version: "99.0.0" } }) : route.abort());
  });
  await world.cli("endpoint");
  const banner = (on: Page) => on.getByRole("status").filter({ hasText: "Draftbox is now version 99.0.0" });
  await expect(banner(app)).toContainText("Close it and open it again");
  await expect(banner(app).getByRole("button")).toHaveCount(0);

  await Promise.all([page.waitForEvent("load"), banner(page).getByRole("button", { name: "Reload" }).click()]);
  await expect(page.getByRole("region", { name: "Manager" })).toContainText("99.0.0");
  await expect(banner(page)).toBeHidden();
  await context.unrouteAll({ behavior: "ignoreErrors" });
});
