import { expect, test } from "./fixtures";
import { enter, expectText, readyShell } from "./terminal";

test("a newcomer makes a sandbox, works in it, sees the load and applies the change", async ({ page, world }) => {
  const project = await world.project("shop", { "price.txt": "10\n" });
  await world.open(page);
  await page.getByRole("button", { name: "Choose a folder…" }).click();
  const flow = page.getByRole("dialog", { name: "New sandbox" });
  await flow.getByRole("textbox", { name: "Project folder" }).fill("~/shop");
  await flow.getByRole("textbox", { name: "Name", exact: true }).fill("work");
  await expect(flow.getByRole("region", { name: "What it can reach" })).toContainText("A draft of shop");
  await flow.getByRole("button", { name: "Create sandbox" }).click();

  const shell = await readyShell(page);
  await page.keyboard.type("echo 12 > price.txt; cat price.txt\n");
  await expectText(shell, /^12$/m);
  expect(world.read(project, "price.txt")).toBe("10\n");

  await enter(page, "timeout 60 sh -c 'while :; do :; done'");
  await page.keyboard.press("Control+Shift+5");
  const cpu = page.getByRole("figure", { name: "CPU", exact: true });
  const cores = async () => Number(/\d+\.\d\d/.exec(await cpu.locator("figcaption").innerText())?.[0]);
  await expect.poll(cores).toBeGreaterThan(0.05);

  // The shell has lived on behind the graphs, and outlives the manager too.
  await world.killManager();
  await expect(page.getByText("The manager is not answering")).toBeVisible();
  await world.cli("endpoint");
  await expect(page.getByText("The manager is not answering")).toBeHidden();
  await page.getByRole("tab", { name: "Terminals" }).click();
  await expectText(shell, /^12$/m);
  await shell.click();
  await expect(async () => {
    await page.keyboard.press("Control+c");
    await expect(shell).toContainText("^C", { timeout: 1000 });
  }).toPass();

  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(page.getByRole("tabpanel").getByText("12", { exact: true })).toBeVisible();
  await page.getByRole("button", { name: "Apply all" }).click();
  await expect.poll(() => world.read(project, "price.txt")).toBe("12\n");
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("Applied 1 change to the project");
});
