import { expect, shoot, test } from "./fixtures";
import { enter, expectText, paneOf, readyShell } from "./terminal";

const files = {
  "src/cart.js": `// The total of a cart, in cents.
export function total(items, discount = 0) {
  const sum = items.reduce((sum, item) => sum + item.price, 0);
  return Math.round(sum * (1 - discount));
}
`,
  "serve.sh": `echo "Listening on http://localhost:3000"; printf 'GET /cart \\033[32m200\\033[m 4 ms\\n'; sleep 100`,
  "README.md": "# Storefront\n",
};

test("terminals", async ({ page, world }) => {
  await world.create("fix-cart", await world.project("storefront", files), "--mem", "128m");
  await world.open(page, "/sandboxes/fix-cart/terminals");
  await world.cli("exec", "fix-cart", "-d", "--", "sh", "serve.sh");
  await expect(page.getByRole("button", { name: "Watch sh serve.sh" })).toBeVisible();
  await shoot(page, "terminals-empty");

  await page.getByRole("button", { name: "Watch sh serve.sh" }).click();
  await expectText(paneOf(page, "sh serve.sh"), /200/);
  await shoot(page, "terminals-watching");

  await page.keyboard.press("Control+Shift+Enter");
  const editor = await readyShell(page);
  await enter(page, "sed -i 's/item.price/item.price * item.count/' src/cart.js; vim --clean src/cart.js");
  await expectText(editor, /item/);
  await page.keyboard.press("Control+Shift+D");
  const diff = await readyShell(page, "Shell 2");
  await enter(page, "git --no-pager diff");
  await expectText(diff, /@@/);
  await page.keyboard.press("Control+Shift+E");
  const list = await readyShell(page, "Shell 3");
  await enter(page, "ls --color; git status -sb");
  await expectText(list, /main/);
  await shoot(page, "terminals-busy");

  await diff.click();
  await page.keyboard.press("Control+Shift+F");
  await page.keyboard.type("item");
  await shoot(page, "terminals-search");

  const hog = await world.cli(
    "exec",
    "fix-cart",
    "-d",
    "--",
    "sh",
    "-c",
    "echo Loading the catalogue; head -c 300m /dev/zero | tail",
  );
  await page.evaluate((run) => location.assign(`#/sandboxes/fix-cart/terminals?run=${run}`), hog.trim());
  await expect(page.getByText("Out of memory, exit")).toBeVisible();
  await shoot(page, "terminals-failing");

  await page.keyboard.press("Control+Shift+I");
  await world.killManager();
  await expect(list.getByText("Reconnecting")).toBeVisible();
  await shoot(page, "terminals-away");
  await world.cli("stop", "fix-cart");
  await expect(list.getByText("The sandbox was stopped")).toBeVisible();
  await shoot(page, "terminals-stopped");
});
