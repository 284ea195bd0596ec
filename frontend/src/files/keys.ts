/** The row to which a key moves in a list, if it is one that moves. */
export function rowAfterKey(key: string, at: number, length: number): number | undefined {
  const page = 15;
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: length }[key];
  return to === undefined ? to : Math.max(Math.min(to, length - 1), 0);
}
