// Hands a run's output to a terminal in order, and in pieces small enough to leave the page free.

export type Piece =
  /** `old` output was written before this connection opened. `offset` is where it ends. */
  | { kind: "output"; data: Uint8Array; offset: number; old: boolean }
  | { kind: "size"; rows: number; cols: number }
  | { kind: "gap"; bytes: number; offset: number };

interface Sink {
  /** Calls done once the piece is on the screen. */
  draw(piece: Piece, done: () => void): void;
  drained(): void;
}

const pieceSize = 8 << 10;

const newBytes = (piece: Piece) => (piece.kind === "output" && !piece.old ? piece.data.length : 0);

export class Feed {
  readonly #sink: Sink;
  readonly #limit: number;
  #queue: Piece[] = [];
  #next = 0;
  #waiting = 0;
  #busy = false;

  /**
   * An older guest sends without bound to a page that has stalled, as one in the background can.
   * With more than `limit` new bytes waiting, the feed skips ahead.
   */
  constructor(sink: Sink, limit: number) {
    this.#sink = sink;
    this.#limit = limit;
  }

  get idle(): boolean {
    return !this.#busy;
  }

  push(piece: Piece): void {
    if (this.#waiting > this.#limit) {
      this.#skip();
    }
    this.#waiting += newBytes(piece);
    if (piece.kind === "output") {
      for (let at = 0; at < piece.data.length; at += pieceSize) {
        const data = piece.data.subarray(at, at + pieceSize);
        this.#queue.push({ ...piece, data, offset: piece.offset - piece.data.length + at + data.length });
      }
    } else {
      this.#queue.push(piece);
    }
    if (!this.#busy) {
      this.#step();
    }
  }

  clear(): void {
    [this.#queue, this.#next, this.#waiting] = [[], 0, 0];
  }

  #skip(): void {
    const skipped = this.#queue.slice(this.#next);
    const gap = { kind: "gap" as const, bytes: 0, offset: 0 };
    for (const piece of skipped) {
      if (piece.kind !== "size") {
        gap.bytes += piece.kind === "gap" ? piece.bytes : piece.data.length;
        gap.offset = piece.offset;
      }
    }
    this.clear();
    this.#queue.push(gap, ...skipped.filter(({ kind }) => kind === "size").slice(-1));
  }

  readonly #step = (): void => {
    const piece = this.#queue[this.#next++];
    this.#busy = piece !== undefined;
    if (!piece) {
      this.clear();
      this.#sink.drained();
      return;
    }
    this.#waiting -= newBytes(piece);
    // A flood never lets the queue run empty.
    if (this.#next > 256 && 2 * this.#next > this.#queue.length) {
      [this.#queue, this.#next] = [this.#queue.slice(this.#next), 0];
    }
    this.#sink.draw(piece, this.#step);
  };
}
