// Finds which words of a line were edited.
import type { Span } from "../files/code/highlight";

type Range = [start: number, end: number];

const maxWords = 200;
const wordsOf = (line: string) => line.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? [];

function rangesOf(words: string[], kept: Set<number>): Range[] {
  const ranges: Range[] = [];
  let at = 0;
  words.forEach((word, i) => {
    const last = ranges.at(-1);
    if (!kept.has(i)) {
      // A space between two edits is part of them.
      if (last && (last[1] === at || (last[1] === at - 1 && words[i - 1] === " "))) {
        last[1] = at + word.length;
      } else {
        ranges.push([at, at + word.length]);
      }
    }
    at += word.length;
  });
  return ranges;
}

/** What differs in each of two lines. Nothing, if they have too little in common for that to help. */
export function editsOf(before: string, after: string): [Range[], Range[]] {
  const [a, b] = [wordsOf(before), wordsOf(after)];
  if (Math.max(a.length, b.length) > maxWords) {
    return [[], []];
  }
  // The length of the longest common subsequence from each pair of words on.
  const table = new Uint8Array((a.length + 1) * (b.length + 1));
  const common = (i: number, j: number) => table[i * (b.length + 1) + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      table[i * (b.length + 1) + j] =
        a[i] === b[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const [keptA, keptB] = [new Set<number>(), new Set<number>()];
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) {
      shared += a[i]?.trim().length ?? 0;
      keptA.add(i++);
      keptB.add(j++);
    } else if (common(i + 1, j) >= common(i, j + 1)) {
      i++;
    } else {
      j++;
    }
  }
  const alike = shared * 3 >= Math.min(before.trim().length, after.trim().length);
  return alike ? [rangesOf(a, keptA), rangesOf(b, keptB)] : [[], []];
}

/** Cuts spans at the edges of ranges, and marks what lies inside. */
export function markRanges(spans: Span[], ranges: Range[]): Span[] {
  let end = 0;
  return spans.flatMap(({ text, className }) => {
    const start = end;
    end += text.length;
    const cuts = [start, ...ranges.flat().filter((cut) => cut > start && cut < end)];
    return cuts.map((cut, i) => ({
      text: text.slice(cut - start, (cuts[i + 1] ?? end) - start),
      className: ranges.some(([from, to]) => from <= cut && cut < to) ? `${className} changes-edit` : className,
    }));
  });
}
