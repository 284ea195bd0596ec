import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, shoot, test } from "./fixtures";

const report = `description: Builds the nightly report.
extends: python-dev
cpu: 2
mem: 4g
timeout: 30m
net: none
hide: ["secrets/**", "*.pem"]
mounts:
  - {host: ~/datasets, guest: /mnt/data, mode: ro}
  - {host: ~/reports, guest: /mnt/out, mode: rw}
env: [PYTHONUNBUFFERED=1]
`;

test("profiles", async ({ page, world }) => {
  await world.open(page, "/profiles");
  await expect(page.getByRole("region", { name: "YAML" })).toBeVisible();
  await shoot(page, "profiles-empty");
  const folder = join(world.state, "profiles");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "report-job.yaml"), report);
  writeFileSync(join(folder, "scraper.yaml"), "description: Fetches prices.\nmem: 256\nnet: pubilc\n");
  await page.reload();
  await page.getByRole("link", { name: "report-job" }).click();
  await expect(page.getByRole("region", { name: "YAML" })).toContainText("nightly");
  await shoot(page, "profiles-busy");
  await page.getByRole("link", { name: "scraper" }).click();
  await expect(page.getByRole("region", { name: "YAML" })).toContainText("pubilc");
  await shoot(page, "profiles-failing");
  await page.getByRole("button", { name: "Duplicate" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill("crawler");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("button", { name: "Line 2" })).toBeVisible();
  await shoot(page, "profiles-editing");
});
