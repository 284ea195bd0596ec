import { createChoice, createStore } from "./store";

export const themeChoice = createChoice("theme", ["system", "light", "dark"]);

/** The theme in force, for what draws on a canvas and cannot follow the CSS variables. */
export const theme = createStore<"light" | "dark">("light");

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function update(): void {
  const choice = themeChoice.get();
  const next = choice !== "system" ? choice : systemDark.matches ? "dark" : "light";
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

update();
themeChoice.subscribe(update);
systemDark.addEventListener("change", update);

/** The present value of one of theme.css's variables, such as "--text". */
export function cssVariable(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
