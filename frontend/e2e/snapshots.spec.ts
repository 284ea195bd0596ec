import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";

test("a snapshot is taken, compared, forked and restored, and forks stand side by side", async ({ page, world }) => {
  const html = "<img src=x onerror=alert(1)>";
  await world.create("work", await world.project("shop"));
  await world.sh("work", "echo first > plan; echo alike > same");
  await world.open(page, "/sandboxes/work/snapshots");
  await expect(page.getByRole("heading", { name: "No snapshots yet" })).toBeVisible();
  const dialog = page.getByRole("dialog");
  const name = async (text: string) => {
    await dialog.getByRole("textbox", { name: "Name" }).fill(text);
    await page.keyboard.press("Enter");
  };
  await page.keyboard.press("Shift+C");
  await name(html);
  await expect(dialog.getByRole("alert")).toContainText(html);
  await name("good");
  await expect(dialog).toBeHidden();

  await world.sh("work", `echo second > plan; echo odd > '${html}'`);
  await button(page, "Compare good").click();
  await expect(file(page, "plan")).toContainText(/first.*second/);
  await expect(file(page, html)).toContainText("odd");
  await expect(page.getByRole("article")).toHaveCount(2);
  await page.keyboard.press("u");

  await button(page, "Fork good").click();
  await name("other");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("other");
  await expect(file(page, "plan")).toContainText("first");
  await file(page, "plan").getByRole("link", { name: "work" }).click();
  const rows = page.getByRole("table", { name: "Their changes" }).getByRole("row");
  await expect(rows).toHaveText([/other2 changes.*work3 changes/, "AplanDiffersAplan", "AsameSameAsame", `A${html}`]);
  await expect(file(page, "plan")).toContainText(/first.*second/);
  await expectAccessible(page);

  await world.cli("exec", "work", "-d", "--", "sh", "-c", `sleep 120 # ${html}`);
  await page.getByRole("navigation", { name: "Sandboxes" }).getByRole("link", { name: "work" }).click();
  await button(page, "Restore good").click();
  await expect(dialog).toContainText(`This stops 1 run:sh -c 'sleep 120 # ${html}'`);
  await button(dialog, "Restore").click();
  const timeline = page.getByRole("list", { name: "Snapshots" }).getByRole("listitem");
  await expect(timeline).toHaveText([/Now/, /auto-1Before a restore/, /good/]);
  await button(page, "Undo").hover();
  expect(await world.sh("work", "cat plan; ls")).toBe("first\nREADME.md\nplan\nsame\n");
  await expectAccessible(page);
  await button(page, "Undo").click();
  await button(dialog, "Restore").click();
  await expect(page.getByText("Restored auto-1")).toBeVisible();
  expect(await world.sh("work", "cat plan")).toBe("second\n");

  await button(page, "More for good").click();
  await page.getByRole("menuitem", { name: "New sandbox from it…" }).click();
  await name("third");
  await expect(page).toHaveURL(/third\/terminals/);
  expect(await world.sh("third", "cat plan")).toBe("first\n");
  await world.open(page, "/sandboxes/work/snapshots");
  await button(page, "More for good").click();
  await page.getByRole("menuitem", { name: "Delete…" }).click();
  await button(dialog, "Delete").click();
  await expect(page.getByRole("listitem", { name: "good" })).toBeHidden();
  expect(await world.cli("snap", "ls", "work")).not.toContain("good");
});
