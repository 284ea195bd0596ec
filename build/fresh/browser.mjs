// Signs in with the link on stdin, finds the main job's change, saves a screenshot and applies the change.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const { chromium, expect } = createRequire(new URL("../../frontend/", import.meta.url))("@playwright/test");
const patience = { timeout: 60_000 };
const executablePath =
  process.env.CHROMIUM ??
  ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: { width: 1300, height: 800 }, locale: "en-US" });
  await page.goto(readFileSync(0, "utf8").trim());
  const change = page.getByRole("article", { name: "prices.txt", exact: true });
  try {
    await expect(page.getByRole("heading", { name: "sale", exact: true })).toBeVisible(patience);
    await expect(change).toContainText("apples cost seven", patience);
  } finally {
    await page.screenshot({ path: process.argv[2] });
  }
  await page.getByRole("button", { name: "Apply all" }).click(patience);
  await expect(page.getByRole("heading", { name: "No changes" })).toBeVisible(patience);
} finally {
  await browser.close();
}
