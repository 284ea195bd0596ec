import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { disc, write } from "./changes.images";
import { button, file } from "./find";
import { expect, expectAccessible, test } from "./fixtures";

const route = "/sandboxes/work/changes";

async function pick(page: Page, name: string) {
  await page.getByRole("tree").getByTitle(name, { exact: true }).click();
  return file(page, name);
}

test("on a live base, changes are applied and discarded by file, by folder and all at once", async ({
  page,
  world,
}) => {
  const project = await world.project("shop", {
    ".gitignore": "*.log\n",
    "a.ts": "const price = 1;\n",
    "b.txt": "b\n",
    "c.txt": "c\n",
    "old/deep/x.txt": "x\n",
  });
  await world.create("work", project, "--base", "live");
  await world.open(page, route);
  await expect(page.getByRole("heading", { name: "No changes" })).toBeVisible();
  await world.sh(
    "work",
    "echo 'const price = 25;' > a.ts; echo B > b.txt; echo C > c.txt; echo d > d.txt; rm -r old; touch x.log",
  );
  await expect(file(page, "a.ts").locator(".changes-edit.code-value")).toHaveText(["1", "25"]);
  await expect(page.getByText("Apply leaves out 1 ignored file.")).toBeVisible();
  await expectAccessible(page);

  // None of these applies anything: a double click's second half, Caps Lock, and a key while a folder is selected.
  await button(page, "Apply b.txt").dispatchEvent("click", { detail: 2 });
  await pick(page, "b.txt");
  await page.getByRole("tree").dispatchEvent("keydown", { key: "A" });
  await page.getByRole("treeitem", { name: "old/deep" }).click({ position: { x: 40, y: 10 } });
  await page.keyboard.press("Shift+A");
  await page.keyboard.press("Enter");
  await button(page, "Apply a.ts").click();
  await expect(file(page, "a.ts")).toBeHidden();
  expect([world.read(project, "a.ts"), world.read(project, "b.txt")]).toEqual(["const price = 25;\n", "b\n"]);

  await page.getByRole("treeitem", { name: "old/deep" }).hover();
  await button(page, "Apply old/deep/").click();
  await expect(file(page, "old/deep/x.txt")).toBeHidden();
  expect(existsSync(join(project, "old/deep"))).toBe(false);

  await button(page, "Discard b.txt").click();
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Discard" }).click();
  await expect(file(page, "b.txt")).toBeHidden();
  expect(await world.sh("work", "cat b.txt")).toBe("b\n");

  writeFileSync(join(project, "c.txt"), "mine\n");
  await expect(file(page, "c.txt")).toContainText("This was changed on the host");
  await expect(file(page, "c.txt")).toContainText("mine");
  await expect(button(page, "Apply c.txt")).toBeDisabled();
  await expect(button(page, "Apply all")).toBeDisabled();
  await expectAccessible(page);
  await button(page, "Apply the rest").click();
  await expect(file(page, "d.txt")).toBeHidden();
  expect([world.read(project, "c.txt"), world.read(project, "d.txt")]).toEqual(["mine\n", "d\n"]);
  expect(existsSync(join(project, "old"))).toBe(false);

  await button(page, "Discard all").click();
  await expect(page.getByRole("dialog")).toContainText("its commits and the ignored files");
  await page.getByRole("dialog").getByRole("button", { name: "Discard all" }).click();
  await expect(page.getByRole("heading", { name: "No changes" })).toBeVisible();
  expect(await world.sh("work", "cat c.txt; ls")).toBe("mine\na.ts\nb.txt\nc.txt\nd.txt\n");
  await page.getByRole("tab", { name: "Snapshots" }).click();
  await expect(page.getByRole("heading", { name: "A live base has no snapshots" })).toBeVisible();
});

test("only what was shown is applied, whatever the sandbox has written since", async ({ page, world }) => {
  const project = await world.project("shop");
  await world.create("work", project);
  await world.sh("work", "echo one > seen");
  await world.open(page, route);
  await expect(file(page, "seen")).toContainText("one");
  // It follows the draft until the user takes part.
  await world.sh("work", "echo two > seen");
  await expect(file(page, "seen")).toContainText("two");
  await page.keyboard.press("]");
  await world.sh("work", "echo three > seen; touch unseen");
  await expect(page.getByText("The sandbox has written more.")).toBeVisible();
  await expect(page.getByRole("article")).toHaveText([/two/]);
  await button(page, "Apply all").click();
  await expect(file(page, "unseen")).toContainText("An empty file.");
  await expect(file(page, "seen")).toContainText("three");
  expect([world.read(project, "seen"), existsSync(join(project, "unseen"))]).toEqual(["two\n", false]);

  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(/\/diff\?/, (request) => released.then(() => request.continue()));
  await world.sh("work", "echo four > unseen");
  await button(page, "Show newer writes").click();
  await expect(file(page, "unseen")).toContainText("+1");
  await button(page, "Apply unseen").click();
  await expect(page.getByRole("alert")).toContainText("its new diff is not shown yet");
  release();
  await expect(file(page, "unseen")).toContainText("four");

  await button(page, "Discard all").click();
  await world.sh("work", "echo five > unseen");
  await page.getByRole("dialog").getByRole("button", { name: "Discard all" }).click();
  await expect(page.getByRole("alert")).toContainText("Nothing was discarded");
  expect([await world.sh("work", "cat unseen"), existsSync(join(project, "unseen"))]).toEqual(["five\n", false]);
});

test("every kind of change reads rightly, and names and contents stay text", async ({ page, world }) => {
  const project = await world.project("shop", {
    "logo.png": disc(16, [200, 0, 0]),
    "dos.txt": "same\r\nends\r\n",
    "last.txt": "end\n",
    "run.sh": "true\n",
    "secret.txt": "x\n",
    swap: "was a file\n",
  });
  await world.create("work", project);
  const html = "<img src=x onerror=alert(1)>";
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20" onload="alert(1)"/>';
  await world.sh(
    "work",
    `set -e; ${write("logo.png", disc(24, [0, 0, 200]))}; ${write("mark.svg", svg)}
    ${write(html, `${html}\x1b[2J\u202eevil\n`)}; ${write('a "b"\n\x1b[31m.txt', "quoted\n")}; ${write("x b", "spaced\n")}
    printf 'caf\\351\\n' > "$(printf 'caf\\351')"; printf 'same\\r\\nends\\n' > dos.txt; printf end > last.txt
    chmod +x run.sh; chmod 600 secret.txt; ln -s /etc/passwd link; mkdir hollow; printf 'a\\0b' > blob
    rm swap; mkdir swap; echo inside > swap/in; seq 1600 > long.txt; seq 21000 > vast.txt; seq 900 | tr -d '\\n' > min.js`,
  );
  await page.setViewportSize({ width: 1300, height: 900 });
  await world.open(page, route);
  for (const [name, text] of Object.entries({
    [html]: `${html}\\e[2J\\u{202e}evil`,
    'a "b"\\n\\e[31m.txt': "quoted",
    "x b": "spaced",
    "caf\\xe9": "1caf\\xe9",
    "dos.txt": "endsCRLF",
    "last.txt": "endNo newline at the end",
    "run.sh": "It is now executable.",
    "secret.txt": "Only its permissions changed.",
    link: "A link to /etc/passwd",
    hollow: "A new folder.",
    blob: "A binary file of 3 B.",
    "swap/in": "inside",
    "vast.txt": "A diff over 20,000 lines or 8 MiB is not shown here.",
    "min.js": "It looks minified",
    "mark.svg": "After · 30 × 20",
    "logo.png": /Before · 16 × 16 · \d+ B.*After · 24 × 24/,
  })) {
    await expect(await pick(page, name)).toContainText(text);
  }
  await expect(file(page, "logo.png").getByRole("img", { name: "After" })).toHaveAttribute("src", /^data:image\/png/);
  await expectAccessible(page);
  await (await pick(page, "long.txt")).getByRole("button", { name: "Load diff" }).click();
  await expect(file(page, "long.txt").locator("tr")).toHaveCount(1600);

  await pick(page, "caf\\xe9");
  await expect(page).toHaveURL(/path=caf%E9$/);
  await page.reload();
  await expect(page.getByRole("treeitem", { selected: true })).toContainText("caf\\xe9");
  await page.keyboard.press("Shift+A");
  await expect(file(page, "caf\\xe9")).toBeHidden();
  expect(readFileSync(Buffer.from(`${project}/caf\xe9`, "latin1"), "latin1")).toBe("caf\xe9\n");

  await page.getByRole("treeitem", { name: "swap" }).last().click();
  await button(page, "Apply swap").click();
  await page.getByRole("dialog", { name: "Apply 2 changes?" }).getByRole("button", { name: "Apply" }).click();
  await expect(file(page, "swap")).toBeHidden();
  expect(world.read(project, "swap/in")).toBe("inside\n");
});

test("a long list keeps its place, and is worked by keyboard", async ({ page, world }) => {
  await world.create("work", await world.project("shop", { f250: "old\n" }));
  await world.sh("work", "for i in $(seq 100 399); do seq $i $((i + 11)) > f$i; done");
  await world.open(page, `${route}?path=f250`);
  const selected = page.getByRole("treeitem", { selected: true });
  await expect(file(page, "f250")).toContainText("old");
  await expect(selected).toContainText("f250");
  expect(await page.getByRole("article").count()).toBeLessThan(20);

  await page.getByRole("region", { name: "Diff" }).evaluate((diff) => diff.scrollBy(0, 70));
  const place = async () => (await file(page, "f251").boundingBox())?.y;
  await expect(file(page, "f251")).toContainText("262");
  const before = await place();
  await world.sh("work", "for i in $(seq 10 59); do seq 30 > a$i; done; seq 50 > f249; echo more >> f251");
  await expect(page.getByText("+5,139")).toBeVisible();
  await expect(file(page, "f251")).toContainText("more");
  await expect.poll(place).toBe(before);

  await page.keyboard.press("]");
  await expect(selected).toContainText("f251");
  await page.keyboard.press("Shift+D");
  await page.getByRole("dialog", { name: "Discard f251?" }).getByRole("button", { name: "Discard" }).click();
  await expect(selected).toContainText("f252");
  await page.keyboard.press("[");
  await expect(selected).toContainText("f250");
  await page.keyboard.press("v");
  await page.reload();
  await expect(page.getByRole("radio", { name: "Split" })).toBeChecked();
  await page.keyboard.press("f");
  await page.keyboard.type("f39");
  await button(page, "Apply 10 shown").click();
  await expect(page.getByRole("heading", { name: "No path matches" })).toBeVisible();
  await expect(page.getByText("0 of 339 changes")).toBeVisible();
});
