import { expect, test } from "vitest";
import { Feed, type Piece } from "./feed";
import { isReply } from "./replies";

/** A feed whose terminal draws nothing until it is flushed. */
function stalled(limit: number) {
  const [drawn, waiting]: [Piece[], (() => void)[]] = [[], []];
  const draw = (piece: Piece, done: () => void) => {
    drawn.push(piece);
    waiting.push(done);
  };
  const feed = new Feed({ draw, drained() {} }, limit);
  let offset = 0;
  return {
    feed,
    write(bytes: number, old = false) {
      offset += bytes;
      feed.push({ kind: "output", data: new Uint8Array(bytes), offset, old });
    },
    flush() {
      while (!feed.idle) {
        waiting.pop()?.();
      }
      return drawn.map((piece) => (piece.kind === "size" ? `${piece.rows} rows` : `${piece.kind} to ${piece.offset}`));
    },
  };
}

test("output is cut into pieces, and sizes keep their place", () => {
  const { feed, write, flush } = stalled(1 << 20);
  write(10_000);
  feed.push({ kind: "size", rows: 5, cols: 5 });
  write(1);
  expect(flush()).toEqual(["output to 8192", "output to 10000", "5 rows", "output to 10001"]);
});

test("a stalled terminal skips ahead, and keeps the last size", () => {
  const { feed, write, flush } = stalled(100);
  write(1);
  feed.push({ kind: "size", rows: 5, cols: 5 });
  write(60);
  feed.push({ kind: "size", rows: 6, cols: 6 });
  write(60);
  write(9);
  expect(flush()).toEqual(["output to 1", "gap to 121", "6 rows", "output to 130"]);
});

test("a backlog is drawn whole, however long", () => {
  const { write, flush } = stalled(100);
  const offsets = Array.from({ length: 1000 }, (_, i) => `output to ${(i + 1) * 50}`);
  for (const _ of offsets) {
    write(50, true);
  }
  expect(flush()).toEqual(offsets);
});

test("replies are told from keys, clicks and pastes", () => {
  const replies = [
    "[?1;2c",
    "[>0;276;0c",
    "[0n",
    "[12;1R",
    "[?3;4R",
    "[?2004;1$y",
    "[I",
    "]11;rgb:0/0/0\u001b\\",
    "P0$r\u001b\\",
  ];
  const typed = ["", "[A", "OR", "[1;5C", "[15~", "[<0;1;1M", "[200~c\u001b[201~", "]", "P", "c", "\\"];
  expect([...replies, ...typed].filter((text) => isReply(`\u001b${text}`))).toEqual(replies);
});
