import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { checkout, World } from "./world";

export { expect };

/** Every test also fails on a script's error, a breach of the CSP, an alert, or a request to anything but loopback. */
export const test = base.extend<{ world: World }, { closing: Promise<unknown>[] }>({
  // A shutdown gives each shell two seconds to end, which the next test need not wait for.
  closing: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from the pattern
    async ({}, use) => {
      const closing: Promise<unknown>[] = [];
      await use(closing);
      expect((await Promise.all(closing)).filter(Boolean), "worlds that did not close").toEqual([]);
    },
    { scope: "worker" },
  ],
  world: async ({ context, closing }, use, { title }) => {
    const faults: string[] = [];
    context.on("weberror", (fault) => faults.push(fault.error().stack ?? ""));
    context.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    context.on(
      "request",
      (request) =>
        /^(http:\/\/(127\.0\.0\.1|[\w.-]+\.localhost):|data:)/.test(request.url()) || faults.push(request.url()),
    );
    context.on("dialog", (dialog) => {
      faults.push(`a script showed ${dialog.message()}`);
      void dialog.dismiss();
    });
    const world = new World();
    await use(world);
    const seen = [...faults];
    // Or they would go on asking a port that another test may take next.
    await context.close();
    closing.push(world.close().catch((error) => `${title}: ${error}`));
    expect(seen).toEqual([]);
  },
});

const themes = ["light", "dark"] as const;

async function switchTheme(page: Page, theme: (typeof themes)[number]): Promise<void> {
  await page.emulateMedia({ colorScheme: theme });
  await expect(page.locator("html")).toHaveAttribute("data-theme", theme);
}

const fromAxe = createRequire(import.meta.resolve("@axe-core/playwright"));
const axeScript = readFileSync(fromAxe.resolve("axe-core/axe.min.js"), "utf8");
/** The lesser rules take much of a scan's time, and what they find does not count. */
const onlySerious = `axe.configure({
  rules: axe._audit.rules.filter(({ impact }) => /minor|moderate/.test(impact)).map(({ id }) => ({ id, enabled: false })),
})`;

/** Has axe find nothing serious on the page as it stands, in either theme. */
export async function expectAccessible(page: Page): Promise<void> {
  // Left to itself, the builder sends and compiles all of axe twice for each scan.
  if (!(await page.evaluate(() => "axe" in window))) {
    await page.evaluate(`${axeScript};\n${onlySerious}`);
  }
  for (const theme of themes.toReversed()) {
    await switchTheme(page, theme);
    // Describing what passes takes longer than checking it.
    const axe = new AxeBuilder({ page, axeSource: "0" })
      .setLegacyMode()
      .options({ resultTypes: ["violations"], preload: false });
    const { violations } = await (theme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${theme} ${id}: ${node.html} ${node.failureSummary}`)),
    ).toEqual([]);
  }
}

/** Saves the page in both themes and at both widths, as build/screenshots/NAME-THEME-WIDTH.png. SCENES filters NAME. */
export async function shoot(page: Page, name: string): Promise<void> {
  if (!new RegExp(process.env.SCENES ?? "").test(name)) {
    return;
  }
  for (const [width, height] of [
    [1000, 700],
    [1600, 950],
  ] as const) {
    await page.setViewportSize({ width, height });
    for (const theme of themes) {
      await switchTheme(page, theme);
      // Terminals and graphs redraw some frames after a resize.
      await page.evaluate(async () => {
        for (let frame = 0; frame < 15; frame++) {
          await new Promise(requestAnimationFrame);
        }
      });
      await page.screenshot({ path: join(checkout, "build/screenshots", `${name}-${theme}-${width}.png`) });
    }
  }
}
