// Each request about a draft costs a whole comparison, so paths are asked for together.
import { DraftboxError, encodeText } from "@draftbox/sdk";

const maxQuery = 60_000;
const maxSplits = 12;

/** The first items, as many as one request takes. */
export function firstBatch<T extends { path: string }>(items: T[], most: number): T[] {
  let length = 0;
  return items.slice(0, most).filter(({ path }) => {
    length += encodeText(path).length + "&path=".length;
    return length <= maxQuery;
  });
}

/** Asks for all items at once. One file that is being written fails the lot, so a failure is narrowed down by halves. */
export async function askTogether<T>(
  items: T[],
  ask: (items: T[]) => Promise<void>,
  fail: (item: T, error: unknown) => void,
): Promise<void> {
  const groups = [items];
  for (const group of groups) {
    try {
      await ask(group);
    } catch (error) {
      const hopeless = error instanceof DraftboxError && [0, 401, 403].includes(error.status);
      if (group.length > 1 && groups.length < 2 * maxSplits && !hopeless) {
        groups.push(group.slice(0, group.length >> 1), group.slice(group.length >> 1));
      } else {
        for (const item of group) {
          fail(item, error);
        }
      }
    }
  }
}
