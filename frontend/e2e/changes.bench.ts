import { expect, test } from "./fixtures";
import { frames, idleFrames, report } from "./measure";

const source = (n: number) =>
  Array.from({ length: 40 }, (_, i) => `export const item${i} = compute("part ${n}", ${i}); // step ${i}\n`).join("");

test("a diff of 2,000 files", async ({ page, world }) => {
  test.setTimeout(300_000);
  const files = Array.from({ length: 2000 }, (_, n) => [`src/part${n % 40}/file${n}.ts`, source(n)]);
  await world.create("work", await world.project("large", Object.fromEntries(files)));
  await world.sh("work", "find src -name '*.ts' | xargs sed -i '10,12s/compute/derive/; 30s/const/let/'");
  await world.open(page, "/sandboxes/work/settings");
  const idle = await idleFrames(page);

  const start = performance.now();
  await page.getByRole("tab", { name: "Changes" }).click();
  await page.waitForFunction(() => document.querySelector(".diff-code-insert"));
  const first = performance.now() - start;
  await expect(page.getByText("+8,000")).toBeVisible();
  const counted = performance.now() - start;
  console.log(`2,000 files: the first diff after ${first.toFixed(0)} ms, all counted after ${counted.toFixed(0)} ms`);

  const diff = page.getByRole("region", { name: "Diff" });
  // Frame times suffer from whatever else the machine does. The page's own CPU time hardly does.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpu = async () =>
    1000 *
    Number((await devtools.send("Performance.getMetrics")).metrics.find((m) => m.name === "TaskDuration")?.value);
  const scroll = async (name: string, steps: number, pixels?: number) => {
    const before = await cpu();
    const times = await frames(page, () =>
      diff.evaluate(
        async (element, { steps, pixels }) => {
          for (let step = 1; step <= steps; step++) {
            element.scrollTop = pixels ? element.scrollTop + pixels : (element.scrollHeight * step) / steps;
            await new Promise(requestAnimationFrame);
          }
        },
        { steps, pixels },
      ),
    );
    report(`frames, 2,000 files, ${name}`, times, idle);
    console.log(`  the page's thread worked ${(((await cpu()) - before) / times.length).toFixed(1)} ms a frame`);
  };
  report("frames, idle", idle);
  await scroll("scrolling 60 px a frame", 300, 60);
  await scroll("dragging from top to end", 100);
  await expect(page.getByRole("article").last()).toContainText("derive");
});
