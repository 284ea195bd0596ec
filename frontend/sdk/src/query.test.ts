import { expect, test } from "vitest";
import { serializeQuery } from "./query";

test("a query carries any name, byte for byte", () => {
  // The second half of 💀 lies among the surrogates that stand for bytes.
  const path = ["a&b=c +%", "caf\udce9", "💀\udc80"];
  expect(serializeQuery({ path, lines: false, none: [], absent: undefined, empty: "" })).toBe(
    "path=a%26b%3Dc%20%2B%25&path=caf%E9&path=%F0%9F%92%80%80&lines=false&empty=",
  );
});
