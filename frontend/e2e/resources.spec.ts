import type { Locator } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixtures";

/** How high a theme colour reaches in a graph's right half, from 0 for not at all to 1 for the top. */
function reach(figure: Locator, variable: string): Promise<number> {
  return figure.locator("canvas").evaluate((canvas: HTMLCanvasElement, variable) => {
    const hex = getComputedStyle(canvas).getPropertyValue(variable).trim();
    const colour = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
    const data = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    for (let at = 0; at < data.length; at += 4) {
      const right = (at / 4) % canvas.width > canvas.width / 2;
      if (right && Number(data[at + 3]) > 128 && colour.every((part, i) => Math.abs(part - Number(data[at + i])) < 4)) {
        return 1 - Math.floor(at / 4 / canvas.width) / canvas.height;
      }
    }
    return 0;
  }, variable);
}

/** Above the time axis, only the limit's line has this colour. */
const dashes = async (figure: Locator) => (await reach(figure, "--text-soft")) > 0.5;

test("a load shows against its limit, with throttling and an OOM kill marked", async ({ page, world }) => {
  await world.create("work", await world.project("shop"), "--cpu", "0.2", "--mem", "32m");
  const { limits } = JSON.parse(await world.cli("inspect", "work", "--json"));
  expect(limits).toMatchObject({ cpu: 0.2, memory_bytes: 32 << 20 });
  await world.open(page, "/sandboxes/work/resources");
  const figure = (name: string) => page.getByRole("figure", { name, exact: true });
  const [cpu, memory] = [figure("CPU"), figure("Memory")];
  await expect(cpu).toContainText("0.00 of 0.2 cores");
  await expect(figure("Processes")).toContainText("of 4,096");
  await expect(figure("Disk")).toContainText("of 20 GiB");
  expect(await reach(cpu, "--text")).toBeLessThan(0.45);
  expect(await reach(memory, "--bad")).toBe(0);

  await world.sh("work", "timeout 60 sh -c 'while :; do :; done' >/dev/null 2>&1 &");
  await expect(cpu).toContainText(/0\.(1[5-9]|2\d) of 0.2 cores/);
  await expect(cpu).toContainText("Throttled");
  await expect.poll(() => reach(cpu, "--text")).toBeGreaterThan(0.5);
  await expect.poll(() => reach(cpu, "--warn")).toBeGreaterThan(0);

  const hog = page.getByRole("row", { name: /^\d+ sh -c 'while/ });
  await expect(hog).toContainText(/[1-9]\d%/);
  await hog.getByRole("button", { name: /^End/ }).click();
  await page.getByRole("dialog").getByRole("button", { name: "End" }).click();
  await page.getByRole("heading", { name: "Process list" }).hover();
  await expect(page.getByText("Nothing runs here now.")).toBeVisible();

  await expect(world.sh("work", "exec dd if=/dev/zero of=/dev/null bs=64M count=1")).rejects.toMatchObject({
    code: 137,
  });
  await expect(memory).toContainText("Out of memory: 1 killed");
  await expect.poll(() => reach(memory, "--bad")).toBeGreaterThan(0.9);
  await expectAccessible(page);

  // The left of five minutes is from before the sandbox was made.
  await page.getByRole("radio", { name: "5 min" }).click();
  await cpu.locator(".u-over").hover({ position: { x: 5, y: 20 } });
  await expect(page.getByText("Nothing was measured then.")).toBeVisible();
  await expect(memory).toContainText("– of 32 MiB");
  await expect(memory.locator(".u-cursor-x")).toBeVisible();
  await page.reload();
  await expect(page.getByRole("radio", { name: "5 min" })).toBeChecked();
});

test("a process is found among many and killed, and its command stays text", async ({ page, world }) => {
  await world.create("work", await world.project("shop"));
  await world.cli("stop", "work");
  await world.open(page, "/sandboxes/work/resources");
  await page.getByRole("tabpanel").getByRole("button", { name: "Start" }).click();
  const stubborn = `bash -c 'trap "" TERM; exec -a "$0" sleep 120' '<img src=x onerror=alert(1)>\u001b[31m'`;
  await world.sh("work", `for i in $(seq 120); do sleep 120 & done; ${stubborn} &`);
  await expect(page.getByText("These are the first 100 of 121.")).toBeVisible();
  await expect(page.getByRole("row")).toHaveCount(101);

  await page.getByRole("button", { name: "Command", exact: true }).click();
  const row = page.getByRole("row").nth(1);
  await expect(row).toContainText("'<img src=x onerror=alert(1)>\\e[31m' 120");
  await page.getByRole("searchbox", { name: "Find a process" }).fill("onerror");
  await expect(page.getByRole("row")).toHaveCount(2);
  await row.getByRole("button", { name: /^Kill/ }).click();
  await expectAccessible(page);
  await page.getByRole("dialog").getByRole("button", { name: "Kill" }).click();
  await expect.poll(() => world.cli("ps", "work")).not.toContain("onerror");
  expect(await world.cli("ps", "work")).toContain("sleep 120");

  // The graphs outlast the manager, and go on when it is back.
  const processes = page.getByRole("figure", { name: "Processes" });
  await expect(processes).toContainText("120 of");
  await world.killManager();
  await expect(page.getByText(/^Last measured at/)).toBeVisible();
  await expect(processes).toContainText("120 of");
  await world.sh("work", "sleep 120 &");
  await expect(processes).toContainText("121 of");
});

test("a limit that is not enforced is not drawn, and a row holds still under the pointer", async ({ page, world }) => {
  await world.create("work", await world.project("shop"), "--cpu", "0.5");
  await world.sh("work", "sleep 120 & sleep 121 &");
  await world.open(page, "/sandboxes/work/resources");
  const cpu = page.getByRole("figure", { name: "CPU" });
  const rows = page.getByRole("row", { name: /sleep/ });
  await rows.first().hover();
  await world.sh("work", `kill ${await rows.first().getByRole("cell").first().textContent()}`);
  await expect(rows).toHaveText([/Ended/, /Sleeping/]);
  await page.getByRole("heading", { name: "Process list" }).hover();
  await expect(rows).toHaveText([/Sleeping/]);

  // This is how a machine without cgroups answers.
  await page.route("**/samples", async (route) => {
    const answer = await (await route.fetch()).json();
    await route.fulfill({ json: { ...answer, limits: { ...answer.limits, cpu: 0 } } });
  });
  await expect(cpu).toContainText("no limit is enforced");
  await expect.poll(() => dashes(cpu)).toBe(false);
  await page.unrouteAll({ behavior: "wait" });
  await expect.poll(() => dashes(cpu)).toBe(true);
});
