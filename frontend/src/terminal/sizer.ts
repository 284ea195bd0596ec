// A terminal takes its size from the stream, at the very byte where the run's own changed,
// so that live and replayed screens are the same. A pane only asks for a size.
import type { RunStream, Schemas } from "@draftbox/sdk";
import { FitAddon } from "@xterm/addon-fit";
import type { Terminal } from "@xterm/xterm";

interface Size {
  rows: number;
  cols: number;
}

/** Whoever may resize a run must not be able to exhaust the page. */
const largest = { rows: 500, cols: 1000 };
/** A drag asks for a size only this often, in milliseconds. */
const pause = 50;

export class Sizer {
  readonly #terminal: Terminal;
  readonly #element: HTMLElement;
  readonly #stream: RunStream;
  readonly #run: Schemas["Run"];
  readonly #fit = new FitAddon();
  /** What fits the pane, while there is one. */
  #room?: Size;
  /** False for a pipe, for an ended run, and for a guest too old to tell sizes. */
  #follows = false;
  #typed = false;
  #spoiled = false;

  constructor(terminal: Terminal, element: HTMLElement, stream: RunStream, run: Schemas["Run"]) {
    [this.#terminal, this.#element, this.#stream, this.#run] = [terminal, element, stream, run];
    terminal.loadAddon(this.#fit);
    terminal.onCursorMove(() => this.#revealCursor());
  }

  /** Keeps up with the pane's size until the returned function is called. */
  watch(): () => void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const measure = () => {
      timer = undefined;
      const room = this.#element.clientHeight > 0 ? this.#fit.proposeDimensions() : undefined;
      this.#room = room && room.rows > 0 && room.cols > 0 ? room : undefined;
      this.claim();
    };
    const observer = new ResizeObserver(() => {
      timer ??= setTimeout(measure, pause);
    });
    observer.observe(this.#element);
    measure();
    return () => {
      observer.disconnect();
      clearTimeout(timer);
      this.#room = undefined;
    };
  }

  /** Asks for the pane's size. */
  claim(): void {
    if (this.#room && !this.#follows) {
      this.#terminal.resize(this.#room.cols, this.#room.rows);
    }
    if (this.#room && this.#mayResize()) {
      this.#stream.resize(this.#room.rows, this.#room.cols);
    }
    this.#markOverflow();
  }

  /** Of several pages on one run, the one that is typed in sets the size. */
  typed(): void {
    this.#typed = true;
    if (this.#room?.rows !== this.#terminal.rows || this.#room.cols !== this.#terminal.cols) {
      this.claim();
    }
  }

  follow({ rows, cols }: Size): void {
    this.#follows = true;
    this.#terminal.resize(Math.min(cols || 80, largest.cols), Math.min(rows || 24, largest.rows));
    this.#markOverflow();
  }

  /** The run has ended, so its text may flow to fit the pane. A full-screen program's would be cut off. */
  release(): void {
    this.#follows &&= this.#terminal.buffer.active.type === "alternate";
    this.claim();
  }

  /** Output is missing, so the screen may be wrong. */
  spoil(): void {
    this.#spoiled = true;
  }

  /** All output so far is drawn. After a gap this has the program redraw, which only a real change of size does. */
  settle(): void {
    if (this.#spoiled && this.#room && this.#mayResize()) {
      this.#spoiled = false;
      this.#stream.resize(this.#room.rows + 1, this.#room.cols);
      const { rows, cols } = this.#room;
      setTimeout(() => this.#stream.resize(this.#room?.rows ?? rows, this.#room?.cols ?? cols), 4 * pause);
    }
  }

  /** Merely watching a command does not change it. */
  #mayResize(): boolean {
    const { attached, command } = this.#run;
    return !this.#terminal.options.disableStdin && !attached && (command.length === 0 || this.#typed);
  }

  #markOverflow(): void {
    const { rows, cols } = this.#room ?? this.#terminal;
    this.#element.classList.toggle("wide", this.#terminal.cols > cols);
    this.#element.classList.toggle("tall", this.#terminal.rows > rows);
    this.#revealCursor();
  }

  #revealCursor(): void {
    const element = this.#element;
    if (element.classList.contains("tall")) {
      const bottom = (element.scrollHeight * (this.#terminal.buffer.active.cursorY + 1)) / this.#terminal.rows;
      element.scrollTop = bottom - element.clientHeight;
    }
  }
}
