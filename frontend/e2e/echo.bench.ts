import { test } from "./fixtures";
import { report } from "./measure";

test("a key's echo from a shell, over a browser's WebSocket", async ({ page, world }) => {
  await world.create("work", await world.project("shop"));
  const api = await world.api();
  const { data: run } = await api.POST("/v1/sandboxes/{name}/runs", {
    params: { path: { name: "work" } },
    body: { shell: true, tty: true, stdin: true },
  });
  const token = (await world.cli("token", "create", "--role", "owner")).trim();
  await page.goto((await world.cli("endpoint")).trim());

  const { echoes, requests } = await page.evaluate(
    async ([id, token]) => {
      const socket = new WebSocket(`ws://${location.host}/v1/runs/${id}/stream`, ["draftbox", `bearer.${token}`]);
      socket.binaryType = "arraybuffer";
      const message = () => new Promise((resolve) => socket.addEventListener("message", resolve, { once: true }));
      const time = async (work: () => Promise<unknown>) => {
        // As fast as anybody types, and slow enough for the processors to doze off.
        await new Promise((resolve) => setTimeout(resolve, 25));
        const start = performance.now();
        await work();
        return performance.now() - start;
      };
      await message();
      await new Promise((resolve) => setTimeout(resolve, 500));
      const [echoes, requests] = [[] as number[], [] as number[]];
      for (let key = 0; key < 200; key++) {
        echoes.push(
          await time(() => {
            // A letter and a backspace in turn, so that the line never wraps.
            socket.send(new Uint8Array([0, key % 2 ? 0x7f : 0x61]));
            return message();
          }),
        );
        requests.push(await time(async () => (await fetch("/healthz")).text()));
      }
      return { echoes, requests };
    },
    [run?.id, token],
  );
  report("a request for /healthz from the page", requests);
  report("a key's echo (target: p50 under 5 ms)", echoes);
});
