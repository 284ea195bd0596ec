import { test } from "./fixtures";
import { frames, idleFrames, report } from "./measure";
import { enter, expectText, openShell } from "./terminal";

test("yes in a terminal", async ({ page, world }) => {
  const pane = await openShell(page, world);
  const idle = await idleFrames(page);
  report("frames of an idle terminal", idle);
  const [flooded, stops]: [number[], number[]] = [[], []];
  for (let round = 0; round < 3; round++) {
    await enter(page, "yes");
    flooded.push(...(await frames(page, () => page.waitForTimeout(5000))));
    const start = performance.now();
    await page.keyboard.press("Control+c");
    await expectText(pane, /\n>$/);
    stops.push(performance.now() - start);
  }
  report("yes in a terminal: frames", flooded, idle);
  report("yes in a terminal: from Ctrl-C to the prompt", stops);
});
