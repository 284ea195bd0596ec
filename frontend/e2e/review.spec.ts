import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";

const html = "<img src=x onerror=alert(1)>";

/** Forty numbered lines, with some replaced. */
const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 40 }, (_, i) => `${changed[i + 1] ?? i + 1}\n`).join("");

test("hunks are applied and discarded by keyboard, undone, flagged, and made a branch", async ({ page, world }) => {
  const project = await world.project("shop", { [html]: lines(), Makefile: "all:\n" });
  await world.create("work", project);
  await world.create("rival", project);
  await world.sh("rival", "echo test: >> Makefile");
  await world.sh(
    "work",
    `sed -i 's/^2$/two/; s/^20$/twenty/; s/^38$/last/' '${html}'; echo '\ttrue' >> Makefile
    git -c user.name=Agent -c user.email=agent@example.com commit -qm Build Makefile`,
  );
  await page.setViewportSize({ width: 1300, height: 1000 });
  await world.open(page, `/sandboxes/work/changes?${new URLSearchParams({ path: html })}`);
  const hunks = file(page, html).locator(".changes-hunk");
  const selected = file(page, html).locator("[aria-current]");
  await expect(hunks).toHaveText([/two/, /twenty/, /last/]);
  // With no hunk selected, a stray key does nothing.
  for (const key of ["a", ".", "."]) {
    await page.keyboard.press(key);
  }
  await expect(selected).toContainText("twenty");
  await expect(file(page, "Makefile")).toContainText(/Flagged.*Also changed in rival/);
  await expectAccessible(page);
  await page.keyboard.press("a");
  await expect(hunks).toHaveText([/two/, /last/]);
  await expect(page.getByText(`Applied a hunk of ${html}`)).toBeVisible();
  expect(world.read(project, html)).toBe(lines({ 20: "twenty" }));
  await expect(selected).toContainText("last");
  await expect(button(page, "Apply all")).toBeEnabled();
  await page.keyboard.press("d");
  await expect(file(page, html)).not.toContainText("last");
  expect(await world.sh("work", `cat '${html}'`)).toBe(lines({ 2: "two", 20: "twenty" }));
  await expect(button(page, "Apply all")).toBeEnabled();
  await page.keyboard.press("Shift+U");
  await expect(hunks).toHaveText([/two/, /twenty/]);
  expect(world.read(project, html)).toBe(lines());

  const dialog = page.getByRole("dialog");
  await button(page, "Apply Makefile").click();
  await expect(dialog).toContainText("Apply 1 flagged change?");
  await button(dialog, "Apply").click();
  await expect(page.getByText("Applied Makefile")).toBeVisible();
  expect(world.read(project, "Makefile")).toBe("all:\n\ttrue\n");
  await button(page, "Undo").click();
  await expect(file(page, "Makefile")).toBeVisible();
  expect(world.read(project, "Makefile")).toBe("all:\n");

  await page.keyboard.press("Shift+B");
  await dialog.getByRole("textbox", { name: "Branch" }).fill("two words");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("two words");
  await dialog.getByRole("textbox", { name: "Branch" }).fill("agent/build");
  await page.keyboard.press("Enter");
  await expect(dialog).toContainText(/agent\/build has 1 commit.*git push.*not committed/);
  await expect(dialog).toContainText(html);
  await expectAccessible(page);
  expect(await world.git(project, "log", "--format=%s", "agent/build")).toBe("Build\nStart\n");
  expect(await world.git(project, "status", "--porcelain")).toBe("");
});

test("conflicts are settled for an apply and for a sync, and the draft opens in an editor", async ({ page, world }) => {
  const opened = world.editor();
  const project = await world.project("shop", { "a.txt": lines(), "gone.txt": "x\n", "merges.txt": lines() });
  await world.create("work", project);
  await world.sh(
    "work",
    `sed -i 's/^2$/${html}/; s/^20$/draft/; s/^38$/last/' a.txt; sed -i 's/^2$/two/' merges.txt; rm gone.txt`,
  );
  const edit = (name: string, text: string) => writeFileSync(join(project, name), text);
  edit("a.txt", lines({ 2: "mine", 10: "ten", 20: "project" }));
  edit("gone.txt", "still wanted\n");
  edit("merges.txt", lines({ 30: "thirty" }));
  await world.open(page, "/sandboxes/work/changes");
  await expect(page.getByText("2 changes conflict with your project.")).toBeVisible();
  await expect(button(page, "Apply all")).toBeDisabled();
  const clash = (name: string) => page.getByRole("group", { name, exact: true });
  await expect(clash("Conflict 1 of 2")).toContainText(html);
  await clash("Conflict 1 of 2").getByRole("radio", { name: "Both" }).click();
  await expect(button(page, "Apply a.txt")).toBeDisabled();
  await clash("Conflict 2 of 2").getByRole("radio", { name: "Edit" }).click();
  await page.getByRole("textbox", { name: "The lines to keep" }).fill("agreed");
  await expectAccessible(page);
  await button(page, "Show").click();
  await page.getByRole("radio", { name: "Keep the project's" }).click();
  await expect(file(page, "merges.txt")).toContainText("Apply merges the two.");
  await button(page, "Apply all").click();
  await expect(page.getByRole("heading", { name: "No changes" })).toBeVisible();
  expect(["a.txt", "gone.txt", "merges.txt"].map((name) => world.read(project, name))).toEqual([
    lines({ 2: `mine\n${html}`, 10: "ten", 20: "agreed", 38: "last" }),
    "still wanted\n",
    lines({ 2: "two", 30: "thirty" }),
  ]);

  await world.sh("work", "echo draft > new.txt");
  await world.cli("exec", "work", "-d", "--", "sleep", "120");
  edit("new.txt", "project\n");
  const dialog = page.getByRole("dialog");
  await button(page, "Sync").click();
  await expect(dialog).toContainText("This stops 1 run:sleep 120");
  await button(dialog, "Sync").click();
  await expect(dialog).toContainText("Nothing has changed yet: 1 file conflicts");
  await expect(button(dialog, "Sync")).toBeDisabled();
  await dialog.getByRole("radio", { name: "Both" }).click();
  await button(dialog, "Sync").click();
  await expect(page.getByText("Synced work.")).toBeVisible();
  expect(await world.sh("work", "cat new.txt gone.txt")).toBe("project\ndraft\nstill wanted\n");
  expect(world.read(project, "new.txt")).toBe("project\n");

  await button(page, "Open in editor").click();
  await expect(dialog).toContainText(/Opened in .*code/);
  const folder = (await world.cli("open", "work", "--print")).trim();
  await expect(dialog).toContainText(folder);
  await expect.poll(() => world.read(opened)).toContain(folder);
  expect([world.read(folder, "new.txt"), existsSync(join(folder, ".git"))]).toEqual(["project\ndraft\n", false]);
});
