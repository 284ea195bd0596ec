import { readFileSync } from "node:fs";
import { disc } from "./changes.images";
import { expect, expectAccessible, test } from "./fixtures";

test("a draft is browsed as the sandbox sees it", async ({ page, world }) => {
  const html = "<img src=x onerror=alert(1)>.html";
  const content = "<script>alert(1)</script>\x1b[2J\r\n";
  const project = await world.project("shop", {
    ".env": "KEY=1\n",
    "src/main.go": "package main\n",
    "logo.png": disc(16, [200, 0, 0]),
    [html]: content,
  });
  await world.create("work", project);
  await world.sh(
    "work",
    `echo '// More' >> src/main.go; ln -s src/main.go link; printf 'a\\0' > blob; seq 200000 > vast; seq 50000 > long
    echo latin > "$(printf 'caf\\351')"`,
  );
  await world.open(page, "/sandboxes/work/files");
  const entry = (name: string) => page.getByRole("option", { name });
  const text = page.getByRole("region", { name: "Content" });
  const open = async (name: string) => {
    await page.getByRole("navigation", { name: "Path" }).getByRole("link", { name: "shop" }).click();
    await entry(name).click();
  };
  await expect(entry("blob")).toContainText("Added");
  await expect(entry(".env")).toBeHidden();
  await expect(page.getByText("Hidden from the sandbox: .env")).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("listbox", { name: "Files" }).press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(entry("main.go")).toContainText("Changed");
  await page.keyboard.press("Enter");
  await expect(text.locator(".code-keyword")).toHaveText("package");
  await expect(page).toHaveURL(/path=src%2Fmain.go$/);
  await world.sh("work", "echo '// Later' >> src/main.go");
  await expect(text).toContainText("3// Later");
  await expectAccessible(page);
  await page.keyboard.press("Backspace");
  await expect(entry("main.go")).toBeVisible();
  await page.keyboard.press("Backspace");
  await expect(entry("src Changed")).toHaveAttribute("aria-selected", "true");

  await open(html);
  await expect(text).toHaveText("1<script>alert(1)</script>\\e[2J");
  const saved = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).click();
  expect(readFileSync(await (await saved).path(), "utf8")).toBe(content);
  await open("caf\\xe9");
  await expect(text).toHaveText("1latin");
  await open("link → src/main.go");
  await page.getByRole("button", { name: "Follow it" }).click();
  await expect(text).toContainText("package main");
  await open("long");
  await text.press("End");
  await expect(text).toContainText("5000050000");
  for (const [name, shown] of Object.entries({ logo: "16 × 16", blob: "A binary file", vast: "Too large to show" })) {
    await open(name);
    await expect(page.getByText(shown)).toBeVisible();
  }

  await world.cli("stop", "work");
  await expect(page.getByRole("heading", { name: "This sandbox is stopped" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("heading", { name: "This sandbox is stopped" })).toBeVisible();
  expect(JSON.parse(await world.cli("inspect", "work", "--json")).state).toBe("stopped");
  await page.getByRole("tabpanel").getByRole("button", { name: "Start" }).click();
  await expect(page.getByText("Too large to show")).toBeVisible();
});

test("a sandbox without a project has files, and no changes", async ({ page, world }) => {
  await world.cli("create", "--name", "bare", "--no-project");
  await world.sh("bare", "touch made");
  await world.open(page, "/sandboxes/bare/changes");
  await expect(page.getByRole("heading", { name: "This sandbox has no project" })).toBeVisible();
  await page.getByRole("button", { name: "Browse its files" }).click();
  await expect(page.getByRole("option", { name: "made" })).toBeVisible();
});
