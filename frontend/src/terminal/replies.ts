const introducer = "\u001b";

const replies = [
  /^\[[?>][\d;]*c$/, // device attributes
  /^\[\??[\d;]+[nRt]$/, // status, the cursor's place, the window's size
  /^\[\??[\d;]+\$y$/, // a mode
  /^\[[IO]$/, // focus
  /^[\]P].*\\$/s, // a colour, or a setting
];

/** Whether a terminal sends this by itself, with nobody at the keys. */
export function isReply(data: string): boolean {
  return data.startsWith(introducer) && replies.some((pattern) => pattern.test(data.slice(1)));
}
