import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "./fixtures";
import { checkout } from "./world";

test.use({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 });

test("the README's picture", async ({ page, world }) => {
  const example = join(checkout, "build/example");
  const files = readdirSync(example, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const slug = await world.project(
    "slug",
    Object.fromEntries(files.map((file) => [relative(example, file), readFileSync(file)])),
  );
  const handbook = await world.project("handbook");
  await world.create("fix-links", handbook);
  await world.sh("fix-links", "echo more >> README.md");
  await world.cli("stop", "fix-links");
  await world.create("flaky-test", slug, "--cpu", "1");
  await world.cli(
    "exec",
    "flaky-test",
    "-d",
    "--timeout",
    "90s",
    "--",
    "sh",
    "-c",
    "while :; do timeout 4 yes >/dev/null; sleep 5; done",
  );
  await world.create("release", slug);
  await world.sh("release", "npm run --silent release");

  await world.open(page, "/sandboxes/release/changes");
  await expect(page.getByRole("link", { name: "flaky-test" }).locator("path").last()).toHaveAttribute("d", /(L.*){6}/, {
    timeout: 60_000,
  });
  await page.screenshot({ path: join(checkout, "build/screenshots/readme.png") });
});
