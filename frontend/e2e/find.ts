import type { Locator, Page } from "@playwright/test";

/** One file's diff. */
export const file = (page: Page, name: string) => page.getByRole("article", { name, exact: true });

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
