import { expect, shoot, test } from "./fixtures";

test("signing in", async ({ page, world }) => {
  const endpoint = (await world.cli("endpoint")).trim();
  await page.goto(endpoint);
  await expect(page.getByRole("heading")).toBeVisible();
  await shoot(page, "signin-empty");
  await page.goto(`${endpoint}/#signin=used`);
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "signin-failing");
});

test("the list and the palette", async ({ page, world }) => {
  const [shop, docs] = [await world.project("storefront"), await world.project("handbook")];
  await world.create("fix-links", docs);
  await world.sh("fix-links", "echo more >> README.md");
  await world.cli("stop", "fix-links");
  for (const name of ["upgrade-react", "a-name-that-is-much-too-long-for-the-list", "flaky-tests"]) {
    await world.create(name, shop, "--cpu", "0.5");
  }
  await world.sh("upgrade-react", "seq 12 | xargs touch");
  await world.cli(
    "exec",
    "flaky-tests",
    "-d",
    "--timeout",
    "60s",
    "--",
    "sh",
    "-c",
    "while :; do timeout 3 yes >/dev/null; sleep 3; done",
  );
  await world.open(page, "/sandboxes/flaky-tests/activity");
  await expect(page.getByRole("link", { name: "flaky-tests" }).locator("path").last()).toHaveAttribute("d", /(L.*){3}/);
  await shoot(page, "list-busy");
  await page.keyboard.press("Control+k");
  await shoot(page, "palette-busy");
  await page.keyboard.type("nothing like this");
  await shoot(page, "palette-empty");
  await page.keyboard.press("Escape");
  await page.keyboard.press("?");
  await shoot(page, "shortcuts-busy");
  await page.keyboard.press("Escape");
  await world.cli("rm", "-f", "flaky-tests");
  await expect(page.getByText("This sandbox is gone")).toBeVisible();
  await shoot(page, "list-gone");
  await page.getByRole("link", { name: "upgrade-react" }).click();
  await expect(page.getByRole("tab", { selected: true })).toBeVisible();
  await world.killManager();
  await expect(page.getByText("The manager is not answering")).toBeVisible();
  await shoot(page, "list-failing");
});
