import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, expectAccessible, test } from "./fixtures";

test("a profile is made, refused with its line, mended and used", async ({ page, world }) => {
  const html = "<img src=x onerror=alert(1)>";
  await world.open(page, "/profiles/dev");
  const allows = page.getByRole("region", { name: "What it allows" });
  await expect(allows).toContainText("The public internet, but no private address");
  await expect(page.getByRole("region", { name: "YAML" })).toContainText("net: public");
  await expect(page.getByRole("button", { name: "Edit" })).toHaveCount(0);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Extend" }).click();
  const [name, yaml] = [page.getByRole("textbox", { name: "Name" }), page.getByRole("textbox", { name: "YAML" })];
  const save = page.getByRole("button", { name: "Save", exact: true });
  await expect(yaml).toHaveValue("extends: dev\n");
  const text = `description: "${html}"\ndisk: 256\n`;
  await yaml.fill(text);
  for (const [bad, why] of [
    ["", /needs a name/],
    [html, /<img src=x.*cannot be the name/],
    ["strict", /built-in/],
  ] as const) {
    await name.fill(bad);
    await save.click();
    await expect(name).toHaveAccessibleDescription(why);
  }
  await name.fill("small");
  await page.getByRole("link", { name: "Health" }).click();
  await page.reload();
  await page.getByRole("link", { name: "Profiles" }).click();
  await page.getByRole("link", { name: /New profile.*Unsaved/ }).click();
  await expect(yaml).toHaveValue(text);

  await save.click();
  await expect(page.getByRole("alert")).toContainText('Line 2 disk: the size "256" has no unit');
  expect(existsSync(join(world.state, "profiles/small.yaml"))).toBe(false);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Line 2" }).click();
  await page.keyboard.type("disk: 256m");
  await save.click();
  await expect(allows).toContainText("256 MiB of disk");
  await expect(allows).toContainText(html);

  await page.keyboard.press("n");
  await page.getByRole("combobox", { name: "Profile" }).selectOption("small");
  await expect(page.getByRole("combobox", { name: "Profile" })).toHaveAccessibleDescription(/^<img src=x/);
  await page.getByRole("textbox", { name: "Name" }).fill("work");
  await page.getByRole("button", { name: "Create sandbox" }).click();
  await expect(page).toHaveURL(/#\/sandboxes\/work/);
  expect(JSON.parse(await world.cli("inspect", "work", "--json"))).toMatchObject({
    profile: "small",
    limits: { disk_bytes: 256 << 20 },
  });
});

test("a broken file is mended, an outside edit is not lost unasked, and it is deleted", async ({ page, world }) => {
  const file = join(world.state, "profiles/job.yml");
  await world.cli("endpoint");
  mkdirSync(join(world.state, "profiles"), { recursive: true });
  writeFileSync(file, "\ufeffextends: standard\r\nnet: pubilc\r\n");
  await world.open(page, "/profiles");
  await page.getByRole("link", { name: /job.*Does not load/ }).click();
  await expect(page.getByRole("alert")).toContainText('Line 2: net: "pubilc"');
  await page.getByRole("button", { name: "Edit" }).click();
  await page.getByRole("button", { name: "Line 2" }).click();
  await page.keyboard.type("net: none");

  writeFileSync(file, "pids: 64\n");
  const save = page.getByRole("button", { name: "Save", exact: true });
  await save.click();
  await page
    .getByRole("dialog", { name: /has changed/ })
    .getByRole("button", { name: "Cancel" })
    .click();
  await expect(save).toBeVisible();
  expect(world.read(file)).toBe("pids: 64\n");
  await save.click();
  await page.getByRole("button", { name: "Replace" }).click();
  await expect(page.getByRole("region", { name: "What it allows" })).toContainText("No network");
  expect(world.read(file)).toBe("extends: standard\nnet: none\n");

  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("None yet.")).toBeVisible();
  expect(existsSync(file)).toBe(false);
});
