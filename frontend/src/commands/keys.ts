// A shortcut is a key such as "n", which works outside fields and terminals, or
// "mod+k", which works everywhere. Off the Mac, mod is Ctrl+Shift, since
// Ctrl and a letter belongs to the terminal.

export const isMac = /Mac/.test(navigator.platform);

const codes: Record<string, string> = { BracketLeft: "[", BracketRight: "]", Slash: "/", Comma: ",", Period: "." };

/** The shortcut that an event is, or "". */
export function shortcutOf(event: KeyboardEvent): string {
  const { target, key, code, metaKey, ctrlKey, shiftKey, altKey } = event;
  const within = (selector: string) => target instanceof Element && target.closest(selector) !== null;
  // A letter goes by the layout, and the rest by place, since Shift changes what they type.
  const isLetter = /^[a-z]$/i.test(key);
  const name = isLetter ? key.toLowerCase() : (codes[code] ?? code.replace(/^(Key|Digit)/, "").toLowerCase());
  if (altKey || event.isComposing) {
    return "";
  }
  if (
    isMac ? metaKey && !ctrlKey && !shiftKey : ctrlKey && !metaKey && (shiftKey || (name === "k" && !within(".xterm")))
  ) {
    return `mod+${name}`;
  }
  const typing = within("input:not([type=checkbox]), textarea, select, [contenteditable], [role=menu]");
  // Only Shift makes a capital, or Caps Lock would turn a stray "a" into Apply.
  const plain = isLetter ? (shiftKey ? name.toUpperCase() : name) : key;
  return metaKey || ctrlKey || typing ? "" : plain;
}

export function formatShortcut(shortcut: string): string {
  const key = shortcut.replace("mod+", "");
  const name = key === "enter" ? "Enter" : /^[A-Z]$/.test(key) ? `Shift+${key}` : key.toUpperCase();
  return key === shortcut ? name : `${isMac ? "⌘" : "Ctrl+Shift+"}${name}`;
}
