import type { ISearchOptions } from "@xterm/addon-search";
import type { ITheme } from "@xterm/xterm";
import { cssVariable, theme } from "../kit/theme";

const names = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const keys = [...names, ...names.map((name) => `bright${name.charAt(0).toUpperCase()}${name.slice(1)}`)];

const palettes = {
  light: `#1b1b1f #bb2424 #17753a #875400 #1f5bc4 #9032a8 #0b6f7d #d4d4d9
          #5c5c66 #d12f2f #1a8341 #9a6200 #2a6ada #a43fbe #0d7d8c #ffffff`,
  dark: `#2c2c31 #f47872 #5cc984 #e6b455 #74a8f7 #cf94ee #58c4d2 #d4d4d9
         #8b8b96 #ff9a94 #7fdca1 #f3cb7c #98c0ff #dfb0f7 #82d9e4 #ffffff`,
};

export function terminalColours(): ITheme {
  const palette = palettes[theme.get()].split(/\s+/);
  const [background, foreground] = [cssVariable("--surface"), cssVariable("--text")];
  const dark = theme.get() === "dark";
  return {
    ...Object.fromEntries(keys.map((key, i) => [key, palette[i]])),
    background,
    foreground,
    cursor: foreground,
    cursorAccent: background,
    selectionBackground: dark ? "#74a8f750" : "#1f5bc438",
    selectionInactiveBackground: dark ? "#ffffff28" : "#14141e20",
  };
}

export function matchColours(): ISearchOptions["decorations"] {
  const [match, active] = theme.get() === "dark" ? ["#4a3c18", "#7d5f14"] : ["#fbeab4", "#f5c84c"];
  return {
    matchBackground: match,
    matchOverviewRuler: match,
    activeMatchBackground: active,
    activeMatchBorder: cssVariable("--warn"),
    activeMatchColorOverviewRuler: active,
  };
}
