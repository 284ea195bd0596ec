// One run, drawn in one terminal. It lives outside React, and goes on while no pane shows it.
import { attachRun, type ConnectionState, type RunStream, type Schemas } from "@draftbox/sdk";
import { SearchAddon } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { connection } from "../data/session";
import { formatBytes } from "../kit/format";
import { createStore } from "../kit/store";
import { theme } from "../kit/theme";
import { terminalColours } from "./colours";
import { accelerate, calmScrollbar, createEmulator } from "./emulator";
import { Feed, type Piece } from "./feed";
import { isReply } from "./replies";
import { Sizer } from "./sizer";

export type Run = Schemas["Run"];

export interface ScreenOptions {
  readOnly?: boolean;
  /** This page has just started the run, so nobody has answered its queries yet. */
  fresh?: boolean;
  onEnd?(run: Run): void;
}

interface Status {
  connection: ConnectionState;
  /** Set once all of the output is on the screen. */
  ended?: Run;
  error?: unknown;
  /** Where the link under the pointer leads. */
  link: string;
  /** Counts the requests for the search bar. It is 0 while that is closed. */
  finding: number;
}

const hideCursor = "\u001b[?25l";
/** Hands the mouse back, so that what an ended program left can be selected. */
const releaseMouse = "\u001b[?1000l";

export class Screen {
  readonly run: Run;
  readonly status = createStore<Status>({ connection: "connecting", link: "", finding: 0 });
  readonly terminal: Terminal;
  readonly search = new SearchAddon();
  readonly #element = document.createElement("div");
  readonly #options: ScreenOptions;
  readonly #stream: RunStream;
  readonly #feed: Feed;
  readonly #sizer: Sizer;
  readonly #stopTheme: () => void;
  #replaying = false;
  #ending?: Run;
  #hide?: () => void;

  constructor(run: Run, options: ScreenOptions) {
    [this.run, this.#options] = [run, options];
    const terminal = createEmulator(run.tty, { showLink: (link) => this.#set({ link }), find: () => this.find() });
    this.terminal = terminal;
    terminal.loadAddon(this.search);
    terminal.options.disableStdin = Boolean(options.readOnly) || !run.tty || run.state === "ended";
    if (!run.tty) {
      terminal.write(hideCursor);
    }
    this.#element.className = "terminal-screen";
    this.#stopTheme = theme.subscribe(() => {
      terminal.options.theme = terminalColours();
    });
    // The limits lie well above how far the manager lets a command run ahead.
    const sink = { draw: this.#draw.bind(this), drained: this.#drained.bind(this) };
    this.#feed = new Feed(sink, run.tty ? 1 << 20 : 8 << 20);
    this.#stream = this.#attach();
    this.#sizer = new Sizer(terminal, this.#element, this.#stream, run);
    this.#forwardInput();
  }

  get shown(): boolean {
    return this.#hide !== undefined;
  }

  /** Shows it in a pane, until the returned function is called. */
  show(pane: HTMLElement): () => void {
    this.#hide?.();
    pane.append(this.#element);
    if (!this.terminal.element) {
      this.terminal.open(this.#element);
      calmScrollbar(this.terminal);
    }
    const undo = [accelerate(this.terminal), this.#sizer.watch(), () => this.#element.remove()];
    const hide = () => {
      if (this.#hide === hide) {
        this.#hide = undefined;
        this.find(false);
        for (const step of undo) {
          step();
        }
      }
    };
    this.#hide = hide;
    return hide;
  }

  find(open = true): void {
    this.#set({ finding: open ? this.status.get().finding + 1 : 0 });
  }

  dispose(): void {
    this.#hide?.();
    this.#ending = undefined;
    this.#stream.close();
    this.#feed.clear();
    this.#stopTheme();
    // A piece may be under way, and this may be called from one's end.
    this.terminal.write("", () => setTimeout(() => this.terminal.dispose()));
  }

  #set(change: Partial<Status>): void {
    this.status.set({ ...this.status.get(), ...change });
  }

  #attach(): RunStream {
    let [backlog, fresh] = [0, this.#options.fresh];
    return attachRun(
      connection,
      this.run.id,
      {
        onBacklog: (offset) => {
          [backlog, fresh] = [fresh ? 0 : offset, false];
          this.#sizer.claim();
        },
        onOutput: (data, offset) => this.#feed.push({ kind: "output", data, offset, old: offset <= backlog }),
        onSize: (rows, cols) => this.#feed.push({ kind: "size", rows, cols }),
        onGap: (bytes, offset) => this.#feed.push({ kind: "gap", bytes, offset }),
        onState: (state) => this.#set({ connection: state }),
        onError: (error) => this.#set({ error }),
        onEnd: (run) => {
          this.#ending = run;
          if (this.#feed.idle) {
            this.#drained();
          }
        },
      },
      { acks: true },
    );
  }

  #draw(piece: Piece, done: () => void): void {
    let text: string | Uint8Array = "";
    if (piece.kind === "output") {
      [text, this.#replaying] = [piece.data, piece.old];
    } else if (piece.kind === "gap") {
      // CAN ends whatever sequence the gap cut short.
      text = `\u0018\u001b[m\r\n\u001b[7m ${formatBytes(piece.bytes)} of output left out \u001b[m\r\n`;
      this.#sizer.spoil();
    }
    this.terminal.write(text, () => {
      if (piece.kind === "size") {
        this.#sizer.follow(piece);
      } else {
        this.#stream.ack(piece.offset);
      }
      done();
    });
  }

  #drained(): void {
    this.#replaying = false;
    const ended = this.#ending;
    if (!ended) {
      this.#sizer.settle();
      return;
    }
    this.#ending = undefined;
    this.terminal.options.disableStdin = true;
    this.terminal.write(hideCursor + releaseMouse);
    this.#sizer.release();
    this.#set({ ended });
    this.#options.onEnd?.(ended);
  }

  #forwardInput(): void {
    // Shift+F3 reads like a report of the cursor's place.
    let key = "";
    this.terminal.onKey((event) => {
      key = event.key;
    });
    this.terminal.onData((data) => {
      if (data === key || !isReply(data)) {
        this.#sizer.typed();
        this.#stream.write(data);
      } else if (!this.#replaying) {
        this.#stream.reply(data);
      }
      key = "";
    });
    this.terminal.onBinary((data) => this.#stream.write(Uint8Array.from(data, (byte) => byte.charCodeAt(0))));
  }
}
