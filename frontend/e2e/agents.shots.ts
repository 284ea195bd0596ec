import { connectAgent, newest } from "./agents";
import { button } from "./find";
import { expect, shoot, test } from "./fixtures";

test("connect", async ({ page, world }) => {
  const project = await world.project("storefront");
  await world.cli("mcp", "install", "claude-code");
  const { client } = await connectAgent(world, { over: "stdio", revision: newest, name: "claude-code", project });
  await client.close();
  await world.open(page, "/connect");
  await button(page.getByRole("listitem", { name: "Codex" }), "Show config").click();
  await expect(page.getByRole("row", { name: "claude-code" })).toBeVisible();
  await shoot(page, "connect");
});
