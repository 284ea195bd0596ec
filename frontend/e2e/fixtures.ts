import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { checkout, World } from "./world";

export { expect };

/** Every test also fails on a script's error, a breach of the CSP, an alert, or a request to anything but loopback. */
export const test = base.extend<{ world: World }>({
  world: async ({ context }, use) => {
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
    await Promise.all(context.pages().map((page) => page.goto("about:blank")));
    await world.close();
    expect(seen).toEqual([]);
  },
});

const themes = ["light", "dark"] as const;

async function switchTheme(page: Page, theme: (typeof themes)[number]): Promise<void> {
  await page.emulateMedia({ colorScheme: theme });
  await expect(page.locator("html")).toHaveAttribute("data-theme", theme);
}

/** Has axe find nothing serious on the page as it stands, in either theme. */
export async function expectAccessible(page: Page): Promise<void> {
  for (const theme of themes.toReversed()) {
    await switchTheme(page, theme);
    // Describing what passes takes longer than checking it.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"], preload: false });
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
