import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { write } from "./changes.images";
import { button, file } from "./find";
import { expect, shoot, test } from "./fixtures";
import type { World } from "./world";

const rates = `import { type Parcel, zoneOf } from "./zones";

const freeAbove = 5000;

/** What it costs to send a parcel, in cents. */
export function shipping(parcel: Parcel, total: number): number {
  if (total >= freeAbove) {
    return 0;
  }
  return zoneOf(parcel).base + surcharge(parcel);
}

function surcharge({ grams }: Parcel): number {
  return Math.ceil(grams / 500) * 120;
}

export function days(parcel: Parcel): number {
  return zoneOf(parcel).days;
}
`;
const path = "src/rates.ts";
const express = rates.replace("5000", "7500").replace("(parcel).days", "(parcel).days - (parcel.express ? 2 : 0)");

async function storefront(world: World): Promise<string> {
  const project = await world.project("storefront", {
    "README.md": "# Storefront\n",
    "package.json": '{\n  "name": "storefront",\n  "scripts": {\n    "test": "vitest"\n  }\n}\n',
    [path]: rates,
  });
  await world.create("express", project);
  return project;
}

test("a review by hunk, with a conflict", async ({ page, world }) => {
  world.editor();
  const project = await storefront(world);
  await world.create("flat-rate", project);
  await world.sh("flat-rate", `sed -i s/120/90/ ${path}`);
  await world.sh(
    "express",
    `${write(path, express)}; sed -i 's/"vitest"/"vitest run"/' package.json
    git -c user.name=Agent -c user.email=agent@example.com commit -qam Express; echo 'Ships fast.' >> README.md`,
  );
  await world.open(page, "/sandboxes/express/changes");
  await expect(file(page, path)).toContainText("Hunk 2 of 2");
  await page.keyboard.press(".");
  await world.sh("express", "touch NOTES.md");
  await expect(button(page, "Show newer writes")).toBeVisible();
  await shoot(page, "review-hunks");
  await button(page, "Show newer writes").click();
  await expect(button(page, "Show newer writes")).toBeHidden();
  const dialog = page.getByRole("dialog");
  const scene = async (name: string, text: string) => {
    await expect(dialog).toContainText(text);
    await shoot(page, name);
    await page.keyboard.press("Escape");
  };
  await button(page, "Apply all").click();
  await scene("review-flagged", "flagged");

  writeFileSync(join(project, path), rates.replace("5000", "4000").replace("(parcel).days", "(parcel).days + 1"));
  await page.getByRole("radio", { name: "Draft" }).first().click();
  await shoot(page, "review-conflict");
  await button(page, "Sync").click();
  await button(dialog, "Sync").click();
  await scene("sync-conflict", "Conflict 2 of 2");
  await page.keyboard.press("Shift+B");
  await button(dialog, "Make the branch").click();
  await scene("review-branch", "git push");
  await button(page, "Open in editor").click();
  await scene("mirror-open", "Opened in");
});

test("snapshots, forks and disk use", async ({ page, world }) => {
  await storefront(world);
  await world.open(page, "/sandboxes/express/snapshots");
  await expect(page.getByText("No snapshots yet")).toBeVisible();
  await shoot(page, "snapshots-empty");
  for (const [name, script] of [
    ["deps-installed", "head -c 12M /dev/urandom > ~/cache; echo 'Ships fast.' >> README.md"],
    ["first-try", "echo 'export {};' > src/express.ts"],
  ] as const) {
    await world.sh("express", script);
    await world.cli("snap", "create", "express", name);
  }
  await world.sh("express", "touch oops");
  await world.cli("discard", "express", "oops");
  await world.cli("fork", "express@deps-installed", "flat-rate");
  await world.sh("flat-rate", `sed -i s/120/90/ ${path}; echo 'export {};' > src/flat.ts`);
  await world.sh("express", write(path, express));
  await world.cli("exec", "express", "-d", "--", "tail", "-f", "README.md");
  await expect(page.getByText("Before a discard")).toBeVisible();
  await shoot(page, "snapshots-busy");
  await button(page, "Restore first-try").click();
  await expect(page.getByRole("dialog")).toContainText("This stops");
  await shoot(page, "snapshots-restore");
  await page.keyboard.press("Escape");
  await button(page, "Compare deps-installed").click();
  await expect(file(page, path)).toContainText("7500");
  await shoot(page, "snapshots-compare");
  await page.keyboard.press("u");
  await button(page, "Side by side").click();
  await page.getByRole("menuitem").click();
  await expect(file(page, path)).toContainText("7500");
  await shoot(page, "snapshots-forks");

  await world.cli("create", "--name", "scratch", "--no-project");
  await world.sh("scratch", "head -c 4M /dev/urandom > ~/cache");
  await world.cli("stop", "scratch");
  await world.cli("disk", "--alert", "15m", "--cap", "100m");
  await page.getByRole("link", { name: "Disk" }).click();
  await expect(page.getByText("of a cap of")).toBeVisible();
  await shoot(page, "disk-busy");
  await page.getByRole("textbox", { name: "Unused for" }).fill("1ms");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Remove 1 sandbox" }).focus();
  await shoot(page, "disk-clean-up");
});
