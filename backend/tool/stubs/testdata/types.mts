// The index brings in every module, so tsc checks them all.
import { hostile, myShop, ToolDenied, ToolFailed, textOf } from "draftbox-tools";
import { type PlaceOrderLineItem, placeOrder } from "draftbox-tools/my-shop";
import type { keys, texts } from "./expected.js";

type Same<A, B> = [A, B] extends [B, A] ? true : false;
true satisfies Same<hostile.PickInput["one"], (typeof texts)[number]>;
true satisfies Same<keyof hostile.KeysInput, (typeof keys)[number]>;

const item: PlaceOrderLineItem = { sku: "a", parts: [{ sku: "b", parts: [] }] };
const order = { from: "me", items: [item] };
(await placeOrder(order)).total satisfies number;
textOf(await myShop.echo()) satisfies string;
placeOrder({ ...order, speed: 3, note: null, tags: { a: 1 }, next: order, loop: [], remote: 1, gift: { sku: "c", to: "you" } });
placeOrder({ ...order, pay: { by: "cash", change: true } });
export const why = (error: unknown) => (error instanceof ToolDenied ? error.hint : error instanceof ToolFailed && error.content);

// @ts-expect-error
placeOrder();
// @ts-expect-error
placeOrder({ items: [] });
// @ts-expect-error
placeOrder({ ...order, from: 1 });
// @ts-expect-error
placeOrder({ ...order, sped: "fast" });
// @ts-expect-error
placeOrder({ ...order, speed: "warp" });
// @ts-expect-error
placeOrder({ ...order, tags: { a: "1" } });
// @ts-expect-error
placeOrder({ ...order, pay: { by: "card" } });
// @ts-expect-error
placeOrder({ ...order, gift: { to: "you" } });
// @ts-expect-error
placeOrder({ ...order, never: 1 });
// @ts-expect-error
placeOrder({ ...order, next: { from: "me", items: [{ sku: "a", parts: [{ sku: 1 }] }] } });
// @ts-expect-error
(await placeOrder(order)).totl;
// @ts-expect-error
myShop.unstructured({ a: 1 });
