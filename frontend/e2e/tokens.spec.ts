import { createClient } from "@draftbox/sdk";
import { expect, expectAccessible, test } from "./fixtures";

test("a token is shown once, works within its project, and stops when revoked", async ({ page, world }) => {
  const name = "<img src=x onerror=alert(1)>";
  const [project, other] = [await world.project("shop"), await world.project("other")];
  const endpoint = (await world.cli("endpoint")).trim();
  await world.open(page, "/tokens");
  const issued = page.getByRole("region", { name: "Issued tokens" });
  await expect(issued).toContainText("No tokens yet");
  await expect(issued).toContainText("a wall only for an agent with no shell on the host");
  await expect(issued).toContainText(endpoint);

  await page.getByRole("button", { name: "New token" }).click();
  await page.getByRole("textbox", { name: "Name" }).fill(name);
  const folder = page.getByRole("textbox", { name: "Project" });
  await folder.fill("shop");
  await folder.press("Enter");
  await expect(folder).toHaveAccessibleDescription(/not an absolute path/);
  await expectAccessible(page);
  await folder.fill("~/shop");
  await page.getByRole("combobox", { name: "Ceiling" }).selectOption("strict");
  await page.getByRole("button", { name: "Create token" }).click();

  const shown = page.getByRole("region", { name: "Your new token" });
  const token = await shown.getByText(/^dbx_/).innerText();
  await expect(shown).toContainText(`curl -H 'Authorization: Bearer ${token}' ${endpoint}/v1/sandboxes`);
  await expect(issued.getByRole("row", { name })).toContainText("Agentshopstrict");
  await expectAccessible(page);
  const agent = createClient({ endpoint, token });
  expect((await agent.POST("/v1/sandboxes", { body: { project } })).data).toMatchObject({ profile: "strict" });
  await expect(agent.POST("/v1/sandboxes", { body: { project: other } })).rejects.toMatchObject({ status: 403 });
  await shown.getByRole("button", { name: "Done" }).click();
  await expect(page.locator("body")).not.toContainText(token);

  const confirm = page.getByRole("dialog").getByRole("button", { name: "Revoke" });
  await issued.getByRole("button", { name: `Revoke ${name}` }).click();
  await confirm.click();
  await expect(issued).toContainText("No tokens yet");
  await expect(agent.GET("/v1/sandboxes")).rejects.toMatchObject({ status: 401 });

  const own = page.getByRole("region", { name: "Sign-ins" }).getByRole("row", { name: "This session" });
  await own.getByRole("button", { name: "Revoke" }).click();
  await confirm.click();
  await expect(page.getByRole("heading", { name: "Sign in to Draftbox" })).toBeVisible();
});
