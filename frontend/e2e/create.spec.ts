import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Schemas } from "@draftbox/sdk";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";
import type { World } from "./world";

const list = async (world: World): Promise<Schemas["Sandbox"][]> => JSON.parse(await world.cli("ls", "--json"));

function flowOf(page: Page) {
  const flow = page.getByRole("dialog", { name: "New sandbox" });
  return {
    flow,
    field: (name: string) => flow.getByRole("textbox", { name, exact: true }),
    reach: flow.getByRole("region", { name: "What it can reach" }),
    submit: flow.getByRole("button", { name: "Create sandbox" }),
  };
}

test("one click on the first screen makes one sandbox", async ({ page, world }) => {
  const name = "<img src=x onerror=alert(1)>";
  const project = await world.project(name);
  await world.open(page, `/?${new URLSearchParams({ project })}`);
  await expect(page.getByRole("list", { name: "Projects" })).toContainText(`~/${name}`);
  await expectAccessible(page);
  await page.getByRole("button", { name: `Start a sandbox on ${name}` }).dblclick();
  await expect(page).toHaveURL(/#\/sandboxes\/img-.*\/terminals/);
  const made = (await list(world)).filter((sandbox) => sandbox.project === project);
  expect(made).toMatchObject([{ state: "running" }]);

  await world.sh(made[0]?.name ?? "", "true");
  await world.cli("rm", "-f", made[0]?.name ?? "");
  await page.getByRole("button", { name: "Back to sandboxes" }).click();
  await expect(page.getByRole("button", { name: `Start a sandbox on ${name}` })).toBeVisible();
  await page.getByRole("button", { name: "Try an empty sandbox" }).click();
  await expect(page).toHaveURL(/#\/sandboxes\/sandbox-.*\/terminals/);
  expect(await list(world)).toContainEqual(expect.objectContaining({ project: "", state: "running" }));
});

test("the flow refuses bad input at its field, and previews what it then makes", async ({ page, world }) => {
  const project = await world.project("my shop");
  writeFileSync(join(project, ".env"), "KEY=1\n");
  writeFileSync(join(project, "README.md"), "Not committed\n");
  await world.cli("create", "--name", "taken", "--no-project");
  await world.open(page, "/health");
  await page.keyboard.press("n");
  const { flow, field, reach, submit } = flowOf(page);
  await expect(reach).toContainText("An empty draft");
  await expect(field("Disk")).toHaveAttribute("placeholder", "20 GiB");

  for (const [label, text, why] of [
    ["Project folder", "~/nowhere", /no folder.*Check the path/],
    ["Project folder", "~", /holds your home folder.*Choose the folder/],
    ["Name", "a b", /cannot be a sandbox's name.*63 letters/],
    ["Name", "taken", /already.*Choose another/],
    ["CPU", "lots", /not a usable number of CPUs/],
    ["Memory", "256", /no unit.*"256m"/],
    ["Processes", "2", /not a usable number of processes/],
    ["Disk", "1k", /too low/],
  ] as const) {
    await field(label).fill(text);
    await field(label).press("Enter");
    await expect(field(label)).toHaveAccessibleDescription(why);
    await expect(field(label)).toHaveAttribute("aria-invalid", "true");
    await expect(field(label)).toHaveValue(text);
    await expect(reach.getByRole("list")).toHaveCount(0);
    await field(label).clear();
  }
  await expect(reach.getByRole("list").first()).toContainText("An empty draft");

  // While the answer is held back, the last one must not stand for it.
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/v1/previews", (route) => held.then(() => route.continue()));
  const asked = page.waitForRequest((request) => Boolean(request.postData()?.includes("my shop")));
  await field("Project folder").fill(' "~/my shop" ');
  await asked;
  await expect(reach.getByRole("status")).toHaveText("Checking…");
  await expect(reach.getByRole("list")).toHaveCount(0);
  release();
  await field("Start from").fill("nowhere");
  await submit.click();
  await expect(field("Start from")).toHaveAccessibleDescription(/has no commit "nowhere"/);
  await field("Start from").fill("main");
  await field("Name").fill("work");
  await field("Disk").fill("2g");
  await expect(reach.getByRole("listitem").filter({ hasText: "Limits" })).toContainText("2 GiB of disk");
  await expect(reach.getByRole("listitem").filter({ hasText: "Hidden files" })).toContainText(".env");
  await expect(reach).toContainText("Nothing reaches ~/my shop until you apply it");
  await expectAccessible(page);

  // The sandbox is made and the answer is lost. A second try finds the same one.
  await page.route(
    (url) => url.pathname === "/v1/sandboxes",
    async (route) => {
      if (route.request().method() !== "POST") {
        return route.continue();
      }
      await route.fetch();
      await route.abort();
    },
  );
  await submit.click();
  await expect(flow.getByRole("alert")).toContainText("does not answer");
  await page.unrouteAll({ behavior: "wait" });
  await submit.click();
  await expect(page).toHaveURL(/#\/sandboxes\/work\/terminals/);
  await expect(flow).toBeHidden();
  expect((await list(world)).filter((sandbox) => sandbox.project === project)).toMatchObject([
    { name: "work", base: "frozen", hidden: [".env"], limits: { disk_bytes: 2 ** 31 } },
  ]);
  expect(await world.sh("work", "cat README.md")).toBe("# Hello\n");
});

test("a folder is found by keyboard, and its draftbox.yaml waits for trust", async ({ page, world }) => {
  const project = await world.project("code/<b>shop", { "draftbox.yaml": "mounts: [~/out:/mnt/out:rw]\n" });
  mkdirSync(join(world.home, "out"));
  await world.open(page);
  await page.getByRole("button", { name: "Choose a folder…" }).click();
  const { flow, field, reach, submit } = flowOf(page);
  await flow.getByRole("button", { name: "Browse…" }).click();
  const browser = page.getByRole("dialog", { name: "Choose a folder" });
  await expect(browser.getByRole("option")).toHaveText(["code", "out"]);
  await expect(browser.getByRole("button", { name: "Choose this folder" })).toBeDisabled();
  await expectAccessible(page);
  for (const [keys, place] of [
    [["ArrowDown", "Enter"], "~/out"],
    [["Backspace"], "~"],
    [["c", "Enter"], "~/code"],
    [["Enter"], "~/code/<b>shop"],
  ] as const) {
    for (const key of keys) {
      await page.keyboard.press(key);
    }
    await expect(browser.getByRole("status")).toHaveText(place);
  }
  await page.keyboard.press("Control+Enter");
  await expect(field("Project folder")).toHaveValue("~/code/<b>shop");

  await expect(reach.getByRole("alert")).toContainText("draftbox.yaml:1");
  await expect(reach.getByRole("alert")).toContainText("draftbox trust --project ~/'code/<b>shop'");
  await world.cli("trust", "--project", project);
  await reach.getByRole("button", { name: "Try again" }).click();
  await expect(reach.getByRole("list").first()).toContainText("~/out at /mnt/out writes to your real files");
  // A real copy is over too quickly to be seen, so the request waits beside a made-up one.
  const transfer = { project, files: 1200, total_files: 30_000, bytes: 5 << 20, total_bytes: 90 << 20 };
  await page.route("**/v1/transfers", (route) => route.fulfill({ json: [transfer] }));
  const progress = flow.getByText("Copying 1,200 of 30,000 files · 5 MiB of 90 MiB");
  await page.route("**/v1/sandboxes", async (route) => {
    route.request().method() === "POST" && (await progress.waitFor());
    await route.continue();
  });
  await submit.click();
  await expect(page).toHaveURL(/#\/sandboxes\/b-shop-.*\/terminals/);
});

test("in the app, the system's picker leads to the flow, and a second click makes the sandbox", async ({
  page,
  world,
}) => {
  const project = await world.project("shop");
  await world.openAsApp(page, project);
  await page.getByRole("button", { name: "Choose a folder…" }).click();
  const { field, submit } = flowOf(page);
  await expect(field("Project folder")).toHaveValue(project);
  await page.getByRole("combobox", { name: "Base" }).selectOption("Live");
  await submit.click();
  await expect(page).toHaveURL(/#\/sandboxes\/shop-.*\/terminals/);
  expect(await list(world)).toMatchObject([{ project, base: "live", state: "running" }]);
});
