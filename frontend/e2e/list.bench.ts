import { expect, test } from "./fixtures";
import { frames, idleFrames, report } from "./measure";

test("200 sandboxes, each with a live command and a change", async ({ page, world }) => {
  await world.open(page);
  const idle = await idleFrames(page);
  report("frames of an idle page", idle);

  const api = await world.api();
  for (let p = 0; p < 10; p++) {
    const project = await world.project(`project-${p}`);
    for (let i = 0; i < 20; i++) {
      const name = `box-${p}-${i}`;
      await api.POST("/v1/sandboxes", { body: { name, project } });
      const command = ["sh", "-c", "touch new; exec sleep 300"];
      await api.POST("/v1/sandboxes/{name}/runs", { params: { path: { name } }, body: { command } });
    }
  }
  await world.open(page, "/sandboxes/box-0-19/resources");
  const list = page.getByRole("navigation", { name: "Sandboxes" });
  await expect(list.getByRole("link", { name: "box-0-19" })).toContainText("1 change");

  await list.getByRole("link").first().hover();
  const scrolling = await frames(page, async () => {
    for (let step = 0; step < 200; step++) {
      await page.mouse.wheel(0, step < 100 ? 100 : -100);
    }
  });
  report("200 sandboxes: frames while scrolling the list", scrolling, idle);

  const steps = await page.evaluate(async () => {
    const times: number[] = [];
    for (let step = 0; step < 50; step++) {
      const [start, title] = [performance.now(), document.querySelector("h1")?.textContent];
      dispatchEvent(new KeyboardEvent("keydown", { key: "j" }));
      do {
        await new Promise(requestAnimationFrame);
      } while (document.querySelector("h1")?.textContent === title);
      times.push(performance.now() - start);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    return times;
  });
  report("200 sandboxes: from a key to the next sandbox", steps, idle);
});
