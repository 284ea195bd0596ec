import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectAgent, newest, oldest } from "./agents";
import { promptOf } from "./approvals";
import { button } from "./find";
import { expect, expectAccessible, test } from "./fixtures";

const [wrong, right] = ["def add(a, b):\n    return a - b\n", "def add(a, b):\n    return (a + b)\n"];
const files = {
  ".gitignore": "__pycache__/\n",
  "sums.py": wrong,
  "test_sums.py": `import unittest
from sums import add

class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 2), 4)
`,
};

test("an MCP client fixes a test on either transport, and only a person's approval changes the project", async ({
  page,
  world,
}) => {
  await world.open(page);
  for (const [over, revision, other] of [
    ["stdio", newest, oldest],
    ["http", oldest, newest],
  ] as const) {
    const [name, project] = [`${over}-bot`, await world.project(over, files)];
    const { client, call } = await connectAgent(world, { over, revision, name, project });
    const failed = await call("test");
    expect(failed).toMatchObject({ exit_code: 1, trace_id: expect.any(String) });
    expect(`${failed.stdout}${failed.stderr}`).toContain("0 != 4");
    await call("edit_file", { path: "sums.py", old_text: "a - b", new_text: "(a + b)" });
    expect(await call("test")).toMatchObject({ exit_code: 0, sandbox: failed.sandbox });
    expect((await call("diff")).patch).toContain("+    return (a + b)");
    const { handle, state } = await call("request_apply", { note: "It added wrongly" });
    expect(state).toBe("waiting");

    const prompt = promptOf(page);
    await expect(prompt).toContainText(`agent ${name}`);
    await expect(page.getByRole("link", { name: `agent ${name}` })).toBeVisible();
    expect(world.read(project, "sums.py")).toBe(wrong);
    const answer = call("wait", { handle });
    await prompt.getByRole("button", { name: "Apply Writes" }).click();
    expect(await answer).toMatchObject({ state: "approved" });
    expect(world.read(project, "sums.py")).toBe(right);
    await client.close();

    const second = await connectAgent(world, { over, revision: other, name, project });
    expect(JSON.stringify(await second.call("status"))).toContain(project);
    await second.client.close();
  }
  await page.getByRole("link", { name: "agent stdio-bot" }).click();
  await expect(page.getByText("made by agent stdio-bot")).toBeVisible();
  await page.getByRole("tab", { name: "Activity" }).click();
  await expect(page.getByRole("listitem").filter({ hasText: "Sandbox created" })).toContainText("by agent stdio-bot");
  await page.getByRole("link", { name: "Audit" }).click();
  await expect(page.getByRole("row", { name: /run\.started agent http-bot/ }).first()).toBeVisible();
});

test("the page installs Draftbox in a client, and leaves a broken config alone", async ({ page, world }) => {
  const project = await world.project("shop");
  mkdirSync(join(world.home, ".cursor"));
  writeFileSync(join(world.home, ".cursor/mcp.json"), "{ broken");
  await world.open(page, "/connect");
  const row = (name: string) => page.getByRole("listitem", { name, exact: true });
  await expect(row("Cursor")).toContainText("cannot be read");
  await expect(button(row("Cursor"), "Install")).toBeDisabled();
  await expect(button(row("Claude Desktop"), "Install")).toBeDisabled();
  await button(row("Codex"), "Install").click();
  await expect(row("Codex")).toContainText("Installed");
  await button(row("Codex"), "Show config").click();
  await expect(row("Codex").locator("pre")).toHaveText(world.read(world.home, ".codex/config.toml"));
  await expect(page.getByText("a wall only for an agent with no shell")).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("textbox", { name: "Project" }).fill("~/shop");
  await button(row("Claude Desktop"), "Install").click();
  await expect(row("Claude Desktop")).toContainText("always works on ~/shop");
  expect(world.read(world.home, ".config/Claude/claude_desktop_config.json")).toContain(project);
  await button(row("Codex"), "Remove").click();
  await expect(row("Codex")).not.toContainText("Installed");
  expect(world.read(world.home, ".codex/config.toml")).toBe("");
});
