// What the terminals' tests, screenshots and benchmarks share.
import type { Locator, Page } from "@playwright/test";
import { expect } from "./fixtures";
import type { World } from "./world";

export function paneOf(page: Page, title = "Shell 1"): Locator {
  return page.getByRole("region", { name: title, exact: true });
}

/** The rows on the screen. */
export async function rowsOf(pane: Locator): Promise<string[]> {
  const rows = await pane.locator(".xterm-rows > div").allTextContents();
  return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd());
}

export async function textOf(pane: Locator): Promise<string> {
  return (await rowsOf(pane)).join("\n").trimEnd();
}

export function expectText(pane: Locator, pattern: RegExp): Promise<void> {
  return expect.poll(() => textOf(pane), { intervals: [20, 50, 100] }).toMatch(pattern);
}

/** Enters a line wherever the keys go. */
export async function enter(page: Page, line: string): Promise<void> {
  await page.keyboard.insertText(line);
  await page.keyboard.press("Enter");
}

/** Waits for a new shell to have the keys, and leaves it with nothing but the prompt ">". */
export async function readyShell(page: Page, title = "Shell 1"): Promise<Locator> {
  const pane = paneOf(page, title);
  await expectText(pane, /[$#]$/);
  await expect(pane.getByRole("textbox")).toBeFocused();
  await enter(page, "PS1='> '; clear");
  await expectText(pane, /^>$/);
  return pane;
}

/** Makes the sandbox "work", with a shell. */
export async function openShell(page: Page, world: World, files?: Record<string, string>): Promise<Locator> {
  await world.create("work", await world.project("shop", files));
  await world.open(page, "/sandboxes/work/terminals?new=1");
  return readyShell(page);
}
