import { spawn } from "node:child_process";
import type { Locator, Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";
import { enter, expectText, openShell, paneOf, readyShell, rowsOf, textOf } from "./terminal";
import type { World } from "./world";

const tabsOf = (page: Page) => page.getByRole("tablist", { name: "Terminals" }).getByRole("tab");

async function liveRuns(world: World) {
  const params = { path: { name: "work" }, query: { state: "running" as const } };
  return (await (await world.api()).GET("/v1/sandboxes/{name}/runs", { params })).data ?? [];
}

function running(world: World, program: string) {
  return expect.poll(() => world.cli("ps", "work")).toContain(program);
}

async function reload(page: Page, pane: Locator) {
  const before = await textOf(pane);
  await page.reload();
  await expect.poll(() => textOf(pane)).toBe(before);
}

test("Ctrl-C ends a sleep and a flood, and the shell lives", async ({ page, world }) => {
  const pane = await openShell(page, world);
  await enter(page, "sleep 100");
  await running(world, "sleep 100");
  await page.keyboard.press("Control+c");
  await expectText(pane, /\^C\n>$/);

  await enter(page, "yes");
  await expectText(pane, /^y\ny\ny/);
  // The flood's length is the case under test.
  await page.waitForTimeout(5000);
  await page.keyboard.press("Control+c");
  await expectText(pane, /\n>$/);
  await enter(page, "echo code $?");
  await expectText(pane, /code 130\n>$/);
});

test("vim follows a resize, and a reload restores it with no stray replies", async ({ page, world }) => {
  const pane = await openShell(page, world);
  await enter(page, "vim --clean README.md");
  await expectText(pane, /^# Hello\n~/);
  const tall = (await rowsOf(pane)).length;
  await page.setViewportSize({ width: 1000, height: 600 });
  await expect.poll(async () => (await rowsOf(pane)).length).toBeLessThan(tall);
  const rows = (await rowsOf(pane)).length;
  await page.keyboard.type("Athere");
  await page.keyboard.press("Escape");
  await enter(page, ":echo 'rows' &lines");
  await expectText(pane, new RegExp(`^# Hellothere\\n(~\\n){${rows - 2}}rows ${rows}\\b`));

  await reload(page, pane);
  await enter(page, ":wq");
  await expectText(pane, /^> vim --clean README.md\n>$/);
  await reload(page, pane);
  await enter(page, "cat README.md; stty size");
  await expectText(
    pane,
    new RegExp(`^> vim --clean README.md\\n> cat README.md; stty size\\n# Hellothere\\n${rows} \\d+\\n>$`),
  );
});

test("a manager's crash leaves the screen, and keys typed meanwhile are not sent", async ({ page, world }) => {
  const pane = await openShell(page, world);
  await enter(page, "kept=yes; echo before");
  await expectText(pane, /before\n>$/);
  await world.killManager();
  await expect(pane.getByRole("status")).toContainText("Reconnecting");
  await enter(page, "kept=no");
  await world.cli("endpoint");
  await expect(pane.getByRole("status")).toBeHidden();
  await enter(page, "echo $kept");
  await expectText(pane, /^> kept=yes; echo before\nbefore\n> echo \$kept\nyes\n>$/);

  await world.cli("stop", "work");
  await expect(pane.getByRole("status")).toContainText("The sandbox was stopped");
  await expectAccessible(page);
  await pane.getByRole("button", { name: "New terminal" }).click();
  await readyShell(page);
  await enter(page, "exit");
  await expect(page.getByRole("heading", { name: "No terminal is open" })).toBeVisible();
  await expectAccessible(page);
});

test("output stays text, and only the user copies or opens", async ({ page, context, world }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const link = (target: string, text: string) => `\u001b]8;;${target}\u0007${text}\u001b]8;;\u0007\n`;
  const hostile = [
    "<img src=x onerror=alert(1)>\n",
    `\u001b]52;c;${btoa("stolen")}\u0007\u001b]52;c;?\u0007\u001b]0;owned\u0007\u001b[21t`,
    link("https://example.com/real", "innocent"),
    link("javascript:alert(1)", "script"),
    "https://example.com/plain\n",
    "漢字🙂\u001b[7G|\n",
  ];
  const pane = await openShell(page, world, { hostile: hostile.join("") });
  const opened = await page.evaluateHandle(async () => {
    await navigator.clipboard.writeText("echo mine");
    const addresses: string[] = [];
    window.open = (address) => {
      addresses.push(String(address));
      return null;
    };
    return addresses;
  });
  const title = await page.title();
  await enter(page, "cat hostile");
  // The bar is put in column 7, so it follows at once only if each of the three is two wide.
  await expectText(pane, /\n<img src=x onerror=alert\(1\)>\ninnocent\nscript\nhttps:.*\n漢字🙂\|\n>$/);
  expect(await page.title()).toBe(title);

  const point = async (text: string) => {
    const box = await pane.locator(".xterm-rows > div", { hasText: text }).first().boundingBox();
    await page.mouse.move((box?.x ?? 0) + 20, (box?.y ?? 0) + 8, { steps: 2 });
  };
  const click = async (...keys: string[]) => {
    await Promise.all(keys.map((key) => page.keyboard.down(key)));
    await page.mouse.down();
    await page.mouse.up();
    await Promise.all(keys.map((key) => page.keyboard.up(key)));
  };
  await point("script");
  await click("Control");
  await point("/plain");
  await expect(page.getByRole("tooltip")).toContainText("https://example.com/plain");
  await click();
  expect(await opened.jsonValue()).toEqual([]);
  await click("Control");
  await point("innocent");
  await expect(page.getByRole("tooltip")).toContainText("https://example.com/real");
  await click("Control");
  await expect(page.getByRole("dialog")).toContainText("https://example.com/real");
  expect(await opened.jsonValue()).toEqual(["https://example.com/plain"]);
  await page.getByRole("button", { name: "Open", exact: true }).click();
  await expect.poll(() => opened.jsonValue()).toEqual(["https://example.com/plain", "https://example.com/real"]);

  await expect(pane.getByRole("textbox")).toBeFocused();
  await page.keyboard.press("Control+Shift+V");
  await expectText(pane, /\n> echo mine$/);
  await page.keyboard.press("Control+Shift+A");
  await page.keyboard.press("Control+Shift+C");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("漢字🙂|");
});

test("splits, tabs and search, which outlast a reload and a visit elsewhere", async ({ page, world }) => {
  const first = await openShell(page, world);
  await enter(page, "seq -f 'line %g.' 300");
  await expectText(first, /line 300\.\n>$/);
  await page.keyboard.press("Control+Shift+F");
  await page.getByRole("textbox", { name: "Find in the terminal" }).fill("line 1");
  await expect(first.getByRole("status")).toHaveText("111 of 111");
  await page.keyboard.press("Enter");
  await expect(first.getByRole("status")).toHaveText("110 of 111");
  await page.getByRole("button", { name: "Next match" }).click();
  await page.getByRole("button", { name: "Next match" }).click();
  await expectText(first, /^line 1\.$/m);
  await expectAccessible(page);
  await page.keyboard.press("Escape");

  await page.keyboard.press("Control+Shift+D");
  const second = await readyShell(page, "Shell 2");
  await page.keyboard.press("Control+Shift+E");
  const third = await readyShell(page, "Shell 3");
  const width = async () => Math.round((await first.boundingBox())?.width ?? 0);
  const half = await width();
  const divider = await page.getByRole("separator", { name: "Resize the terminals" }).first().boundingBox();
  await page.mouse.move(divider?.x ?? 0, (divider?.y ?? 0) + 100);
  await page.mouse.down();
  await page.mouse.move((divider?.x ?? 0) - 100, (divider?.y ?? 0) + 100, { steps: 4 });
  await page.mouse.up();
  await expect.poll(width).toBeLessThan(half - 90);
  const dragged = await width();
  await expectAccessible(page);

  await page.keyboard.press("Control+Shift+Enter");
  await readyShell(page, "Shell 4");
  await page.reload();
  await expect(tabsOf(page)).toHaveText(["Shell 1, Shell 2, Shell 3", "Shell 4"]);
  await tabsOf(page).first().click();
  await expect.poll(width).toBe(dragged);
  await expectText(second, /^>$/);
  await second.click();
  await enter(page, "exec sleep 100");
  await running(world, "sleep 100");

  const element = await second.locator(".xterm").elementHandle();
  await page.getByRole("tab", { name: "Settings" }).click();
  await page.getByRole("tab", { name: "Terminals" }).click();
  await expect(second.getByRole("textbox")).toBeFocused();
  expect(await element?.evaluate((xterm) => xterm.isConnected)).toBe(true);

  await page.getByRole("button", { name: "Close Shell 3" }).click();
  await expect(third).toBeHidden();
  await page.getByRole("button", { name: "Close Shell 2" }).click();
  await expect(page.getByRole("dialog")).toContainText("1 process: sleep");
  await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await expect(first.getByRole("textbox")).toBeFocused();
  await expect.poll(() => liveRuns(world)).toHaveLength(2);
  await expect(tabsOf(page)).toHaveText(["Shell 1", "Shell 4"]);
});

test("runs of the CLI can be watched, and watching changes nothing", async ({ page, world }) => {
  const script = 'while read x; do echo "$x $(stty size)"; done';
  const shell = await openShell(page, world, { ask: script, build: "echo one; echo two >&2; sleep 100" });
  const api = await world.api();
  const cli = spawn(world.program, ["exec", "work", "-t", "--", "sh", "ask"], { env: world.env, cwd: world.home });
  const piped = (await world.cli("exec", "work", "-d", "--", "sh", "build")).trim();
  await world.cli("exec", "work", "-t", "-d", "--", "true");
  await expect(tabsOf(page)).toHaveText(["Shell 1", "sh ask"]);
  await expect(shell.getByRole("textbox")).toBeFocused();

  await tabsOf(page).last().click();
  const attached = paneOf(page, "sh ask");
  cli.stdin.write("theirs\n");
  await expectText(attached, /theirs 24 80/);
  await enter(page, "ours");
  await expectText(attached, /ours 24 80/);
  expect(await rowsOf(attached)).toHaveLength(24);
  await tabsOf(page).last().press("Delete");
  await expect(tabsOf(page)).toHaveCount(1);

  await page.getByRole("button", { name: "Watch 2" }).click();
  await page.getByRole("menuitem", { name: "sh build" }).click();
  const build = paneOf(page, "sh build");
  await expectText(build, /^(one\ntwo|two\none)$/);
  await expectAccessible(page);
  await api.POST("/v1/runs/{id}/signal", { params: { path: { id: piped } }, body: { signal: "KILL" } });
  await expect(build.getByRole("status")).toContainText("Ended by SIGKILL, exit code 137");

  const id = (await liveRuns(world)).find((run) => run.attached)?.id;
  await page.evaluate((run) => location.assign(`#/sandboxes/work/terminals?run=${run}`), id);
  await expectText(attached, /ours 24 80/);
  await page.keyboard.press("Control+Shift+Enter");
  await readyShell(page, "Shell 2");
  await enter(page, "exit");
  await expectText(attached, /ours 24 80/);
  await expect(attached.getByRole("textbox")).not.toBeFocused();
  await attached.getByRole("button", { name: "End run" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "End run" }).click();
  await expect.poll(() => cli.exitCode).toBe(143);
});

test("two pages on one shell give one reply", async ({ page, context, world }) => {
  // It takes all that comes before a full stop, which the test types once both pages have drawn the query.
  const ask = `stty -echo; printf '\\e[5nasked\\n'; read -rd . got; stty echo; echo "got \${got//$'\\e'/E}"`;
  const pane = await openShell(page, world, { ask });
  const other = await context.newPage();
  await other.goto(page.url());
  await expectText(paneOf(other), /^>$/);
  const replies = [page, other].map((each) =>
    each.evaluate(() => {
      const send = WebSocket.prototype.send;
      WebSocket.prototype.send = function (data) {
        if (data instanceof Uint8Array && data[0] === 3) {
          document.body.dataset.replied = "yes";
        }
        send.call(this, data);
      };
    }),
  );
  await Promise.all(replies);
  await enter(page, "bash ask");
  for (const each of [page, other]) {
    await expect(each.locator("body")).toHaveAttribute("data-replied");
  }
  await page.keyboard.type(".");
  await expectText(pane, /\ngot E\[0n\n>$/);
  await expectText(paneOf(other), /\ngot E\[0n\n>$/);
});

test("a full-screen program redraws after output that the log has dropped", async ({ page, world }) => {
  const script = `trap 'clear; echo redrawn' WINCH; echo waiting
    until [ -e go ]; do read -t 0.1; done
    head -c 11000000 /dev/zero; touch flooded
    while :; do read -t 0.1; done`;
  const pane = await openShell(page, world, { script });
  await enter(page, "bash script");
  await expectText(pane, /waiting/);
  await page.goto("about:blank");
  await world.sh("work", "touch go; until [ -e flooded ]; do sleep 0.1; done");
  await page.goBack();
  // The whole log is replayed first, which on a busy computer outlasts the usual bound.
  await expect.poll(() => textOf(pane), { timeout: 90_000 }).toMatch(/^redrawn$/);
});

test("a viewer watches, and can neither type nor resize", async ({ page, browser, world }) => {
  const pane = await openShell(page, world);
  const token = (await world.cli("token", "create", "--role", "viewer")).trim();
  const viewer = await browser.newPage({ viewport: { width: 1000, height: 500 } });
  await viewer.addInitScript((value) => localStorage.setItem("draftbox.v1.token", value), JSON.stringify(token));
  await viewer.goto(page.url());
  const watched = paneOf(viewer, "shell");
  await expectText(watched, /^>$/);
  await expect(viewer.getByRole("button", { name: /New terminal|Split|End run/ })).toHaveCount(0);
  await watched.getByRole("textbox").pressSequentially("ignored");
  await enter(page, "stty size");
  await expectText(watched, new RegExp(`^> stty size\\n${(await rowsOf(pane)).length} \\d+\\n>$`));
  await viewer.close();
});
