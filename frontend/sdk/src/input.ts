// An owner's input, kept until the run has taken it so that a new connection can send it again.
import type { RunStream } from "./stream.js";

const largestPiece = 64 << 10;
/** How much the manager lets be under way. */
const inputWindow = 1 << 20;

export class Input {
  /** The offset of the first piece. */
  offset = 0;
  ended = false;
  readonly #pieces: Uint8Array[] = [];
  #keptBytes = 0;
  /** What this connection has carried. */
  #sent = { pieces: 0, bytes: 0, end: false };

  /** Whether a writer should wait. */
  get full(): boolean {
    return this.#keptBytes > inputWindow;
  }

  add(data: string | Uint8Array): void {
    // A copy, since the caller may use its buffer again.
    const bytes = typeof data === "string" ? new TextEncoder().encode(data) : new Uint8Array(data);
    for (let at = 0; at < bytes.length; at += largestPiece) {
      this.#pieces.push(bytes.subarray(at, at + largestPiece));
    }
    this.#keptBytes += bytes.length;
  }

  /** Starts over for a new connection. The run skips by count what it already has. */
  rewind(): void {
    this.#sent = { pieces: 0, bytes: 0, end: false };
  }

  acknowledge(offset: number): void {
    let count = 0;
    for (const { length } of this.#pieces) {
      if (count === this.#sent.pieces || this.offset + length > offset) {
        break;
      }
      count++;
      this.offset += length;
      this.#keptBytes -= length;
      this.#sent.bytes -= length;
    }
    this.#pieces.splice(0, count);
    this.#sent.pieces -= count;
  }

  /** Sends what the window has room for. */
  flush(stream: RunStream): void {
    const sent = this.#sent;
    for (let piece = this.#pieces[sent.pieces]; piece; piece = this.#pieces[++sent.pieces]) {
      if (sent.bytes + piece.length > inputWindow || !stream.write(piece)) {
        return;
      }
      sent.bytes += piece.length;
    }
    sent.end ||= this.ended && stream.eof();
  }
}
