import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { disc, write } from "./changes.images";
import { expect, shoot, test } from "./fixtures";

const cart = `import { type Item, priceOf } from "./catalogue";

/** What a customer has picked so far. */
export class Cart {
  private items: Item[] = [];

  add(item: Item): void {
    this.items.push(item);
  }

  remove(id: string): void {
    this.items = this.items.filter((item) => item.id !== id);
  }

  get size(): number {
    return this.items.length;
  }

  total(): number {
    const sum = this.items.reduce((sum, item) => sum + priceOf(item), 0);
    return Math.round(sum * 100) / 100;
  }
}
`;
const discount = `export interface Discount {
  code: string;
  percent: number;
}

export function applyDiscount(cents: number, discount?: Discount): number {
  return discount ? cents * (1 - discount.percent / 100) : cents;
}
`;
const edited = cart
  .replace('catalogue";', 'catalogue";\nimport { applyDiscount, type Discount } from "./discount";')
  .replace("total()", "total(discount?: Discount)")
  .replace("Math.round(sum * 100) / 100", "Math.round(applyDiscount(sum * 100, discount)) / 100");

test("changes and files", async ({ page, world }) => {
  const project = await world.project("storefront", {
    ".env": "STRIPE_KEY=example\n",
    ".gitignore": "dist\n.env\n",
    "README.md": "# Storefront\n\nA small shop.\n",
    "package.json": '{\n  "name": "storefront",\n  "version": "1.4.0"\n}\n',
    "src/checkout/cart.ts": cart,
    "src/checkout/legacy.js": "module.exports = { coupons: [] };\n",
    "static/badge.png": disc(96, [226, 110, 70]),
  });
  await world.create("discounts", project);
  await world.open(page, "/sandboxes/discounts/changes");
  await expect(page.getByRole("heading", { name: "No changes" })).toBeVisible();
  await shoot(page, "changes-empty");

  await world.sh(
    "discounts",
    `${write("src/checkout/cart.ts", edited)}; ${write("src/checkout/discount.ts", discount)}; rm src/checkout/legacy.js
    ${write("static/badge.png", disc(128, [70, 130, 220]))}; sed -i s/1.4.0/1.5.0/ package.json; seq 2400 > static/rates.csv
    echo 'Codes take a share off the total.' >> README.md; mkdir dist; touch dist/app.js dist/app.css; ln -s README.md GUIDE.md`,
  );
  await expect(page.locator(".changes-edit.code-name").first()).toBeVisible();
  await shoot(page, "changes-busy");
  await page.keyboard.press("v");
  await shoot(page, "changes-split");
  await page.keyboard.press("v");
  await page.getByRole("treeitem", { name: "badge.png" }).click();
  await expect(page.getByText("128 × 128")).toBeVisible();
  await shoot(page, "changes-image");

  writeFileSync(join(project, "src/checkout/cart.ts"), cart.replace("total()", "subtotal()"));
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await page.getByRole("treeitem", { name: "src/checkout" }).hover();
  await page.getByRole("button", { name: "Apply src/checkout/", exact: true }).click();
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "changes-failing");

  await page.getByRole("tab", { name: "Files" }).click();
  await expect(page.getByRole("option", { name: "README.md Changed" })).toBeVisible();
  await shoot(page, "files-busy");
  const show = (path: string) => page.goto(page.url().replace(/(\?.*)?$/, `?path=${path}`));
  await show("src/checkout/cart.ts");
  await expect(page.locator(".code-keyword").first()).toBeVisible();
  await shoot(page, "files-text");
  await show("src/gone.ts");
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "files-failing");
  await world.cli("stop", "discounts");
  await expect(page.getByRole("heading", { name: "This sandbox is stopped" })).toBeVisible();
  await shoot(page, "files-empty");
});
