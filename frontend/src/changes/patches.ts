// Fetches the diffs of the files that are near the screen.
import { queryOptions } from "@tanstack/react-query";
import { decodeBytes, readAtMost } from "../files/bytes";
import { askTogether, firstBatch } from "./batch";
import { type Change, maxText } from "./list";
import { type Patch, parsePatch } from "./patch";
import type { Source } from "./source";

/** A diff waits for a click above the first of each pair, and is not shown above the second. */
export const limits = { lines: [1500, 20_000], bytes: [1 << 20, maxText], lineLength: 2000 } as const;

const maxResponse = 32 << 20;

export const linesOf = ({ lines }: Change) => (lines ? lines.added + lines.deleted : 0);

export function weightOf(change: Change): "none" | "light" | "heavy" | "excessive" {
  if (change.kind === "folder" || change.lines?.binary) {
    return "none";
  }
  const over = (i: 0 | 1) => linesOf(change) > limits.lines[i] || change.size > limits.bytes[i];
  return over(1) ? "excessive" : over(0) ? "heavy" : "light";
}

interface Wish {
  source: Source;
  path: string;
  signal: AbortSignal;
  resolve(patch: Patch): void;
  reject(error: unknown): void;
}

let wishes: Wish[] = [];
let serving = false;

async function ask(source: Source, batch: Wish[]): Promise<void> {
  const { response } = await source.diff(batch.map(({ path }) => path));
  const blob = await readAtMost(response, maxResponse).catch(() => {
    throw new Error("the diff was cut short, as happens while its file is being written");
  });
  if (!blob) {
    throw new Error(`the diff is over ${maxResponse >> 20} MiB, so read it with \`draftbox diff\``);
  }
  const patches = parsePatch(decodeBytes(new Uint8Array(await blob.arrayBuffer())));
  for (const { path, resolve } of batch) {
    resolve(patches.get(path) ?? { binary: false, hunks: [] });
  }
}

/** Sends one request at a time. What has been scrolled past meanwhile is never asked for. */
async function serve(): Promise<void> {
  wishes = wishes.filter(({ signal }) => !signal.aborted);
  const source = wishes[0]?.source;
  serving = source !== undefined;
  if (source) {
    const own = wishes.filter((wish) => wish.source === source);
    const batch = firstBatch(own, 60);
    wishes = wishes.filter((wish) => !batch.includes(wish));
    await askTogether(
      batch,
      (some) => ask(source, some),
      (wish, error) => wish.reject(error),
    );
    void serve();
  }
}

export function patchQuery(source: Source, { path, revision }: Change) {
  return queryOptions({
    // Outside the sandbox's keys, since only a new revision makes it stale.
    queryKey: ["patch", source.id, path, revision],
    queryFn: ({ signal }) =>
      new Promise<Patch>((resolve, reject) => {
        wishes.push({ source, path, signal, resolve, reject });
        if (!serving) {
          serving = true;
          setTimeout(serve);
        }
      }),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 60_000,
    structuralSharing: false,
  });
}
