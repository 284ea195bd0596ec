import { expect, expectAccessible, test } from "./fixtures";

test("limits change live, are refused in place, and can be undone", async ({ page, world }) => {
  await world.create("work", await world.project("shop"), "--cpu", "1", "--mem", "300m");
  const limits = async () => JSON.parse(await world.cli("inspect", "work", "--json")).limits;
  await world.open(page, "/sandboxes/work/settings");
  const field = (name: string) => page.getByRole("textbox", { name });

  await expect(field("Memory")).toHaveValue("300 MiB");
  await field("Processes").fill("0");
  await expect(page.getByRole("button", { name: "Change limits" })).toBeDisabled();
  await field("Processes").fill("200");
  await field("Memory").fill("128");
  await field("Memory").press("Enter");
  await expect(page.getByRole("region", { name: "Limits" }).getByRole("alert")).toContainText("has no unit");
  await expect(field("Memory")).toHaveAccessibleDescription("In force: 300 MiB");
  await expectAccessible(page);

  await field("Memory").fill("128 MiB");
  await field("CPU").fill("0.5");
  await page.getByRole("button", { name: "Change limits" }).click();
  await expect(field("Memory")).toHaveAccessibleDescription("In force: 128 MiB");
  await page.getByRole("button", { name: "Undo" }).hover();
  expect(await limits()).toMatchObject({ cpu: 0.5, memory_bytes: 128 << 20, pids: 200 });
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(field("CPU")).toHaveAccessibleDescription("In force: 1 core");
  expect(await limits()).toMatchObject({ cpu: 1, memory_bytes: 300 << 20, pids: 4096 });
});

test("it shows what a sandbox reaches, adds a mount, and removes it", async ({ page, world }) => {
  const project = await world.project("shop", { "README.md": "", ".env": "KEY=1" });
  await world.project("<b>data", { "rows.csv": "1,2\n" });
  await world.create("work", project, "--env", "REGION=private-value");
  await world.open(page, "/sandboxes/work/settings");
  const reach = page.getByRole("region", { name: "What it can reach" });
  await expect(reach).toContainText(/Hidden files\.env.*REGION/);
  await expect(reach).not.toContainText("private-value");
  await expect(page.getByRole("status").filter({ hasText: ".env" })).toBeVisible();
  await expect(page.getByRole("link", { name: "standard" })).toHaveAttribute("href", "#/profiles/standard");

  await page.getByRole("button", { name: "Add a mount" }).click();
  const dialog = page.getByRole("dialog");
  const host = dialog.getByRole("textbox", { name: "Folder or file on the host" });
  await host.fill("~/missing");
  await dialog.getByRole("radio", { name: "Writable" }).click();
  await expect(dialog).toContainText("It writes straight to the host");
  await host.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("there is nothing at the host's path");
  await expectAccessible(page);
  await host.fill("~/<b>data");
  await dialog.getByRole("radio", { name: "Read-only" }).click();
  await dialog.getByRole("button", { name: "Mount", exact: true }).click();
  await expect(reach.getByRole("listitem")).toHaveText(`${world.home}/<b>data at /mnt/<b>dataRead-only.`);
  expect(await world.sh("work", "cd /mnt/*data && ! touch new && cat rows.csv")).toBe("1,2\n");

  await page.getByRole("button", { name: "Remove…" }).click();
  await dialog.getByRole("button", { name: "Remove", exact: true }).click();
  await expect.poll(() => world.cli("ls")).not.toContain("work");
});
