import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!found) {
    throw new Error("There is no chromium on PATH. `make test` installs it, or set CHROMIUM to its path.");
  }
  return found;
}

const launchOptions = { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] };
const desktopFonts = { ...process.env, FONTCONFIG_FILE: join(import.meta.dirname, "e2e/fonts.conf") };

export default defineConfig({
  testDir: "e2e",
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  // One more than CI has cores, since a test also waits: for samples, for a prompt to stand still.
  workers: 3,
  reporter: "list",
  // These only bound a failure. Nothing waits them out.
  timeout: 120_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1300, height: 800 },
    locale: "en-US",
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
    launchOptions,
  },
  projects: [
    { name: "tests", testMatch: "*.spec.ts" },
    { name: "screenshots", testMatch: "*.shots.ts", use: { launchOptions: { ...launchOptions, env: desktopFonts } } },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
});
