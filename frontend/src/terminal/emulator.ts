// How xterm is set up. It gets no clipboard addon, no window options and no title listener,
// so output reaches nothing but the screen.
import "@xterm/xterm/css/xterm.css";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { WebglAddon } from "@xterm/addon-webgl";
import { Terminal } from "@xterm/xterm";
import { isMac, shortcutOf } from "../commands/keys";
import { copyText } from "../kit/Copy";
import { cssVariable } from "../kit/theme";
import { announceFailure } from "../kit/toast";
import { terminalColours } from "./colours";
import { linkHandler } from "./links";

interface Hooks {
  showLink(address: string): void;
  find(): void;
}

export function createEmulator(tty: boolean, { showLink, find }: Hooks): Terminal {
  const terminal = new Terminal({
    allowProposedApi: true,
    convertEol: !tty,
    fontFamily: cssVariable("--mono"),
    fontSize: 13,
    lineHeight: 1.15,
    linkHandler: linkHandler(true, showLink),
    macOptionClickForcesSelection: true,
    minimumContrastRatio: 4.5,
    scrollback: 10_000,
    theme: terminalColours(),
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  const plain = linkHandler(false, showLink);
  terminal.loadAddon(new WebLinksAddon(plain.activate, plain));

  terminal.attachCustomKeyEventHandler((event) => {
    const actions: Record<string, (() => void) | undefined> = {
      "mod+f": find,
      "mod+a": () => terminal.selectAll(),
      "mod+c": isMac
        ? undefined
        : () => terminal.hasSelection() && copyText(terminal.getSelection()).catch(announceFailure),
    };
    const shortcut = shortcutOf(event);
    const action = shortcut.startsWith("mod+") && actions[shortcut];
    if (action && event.type === "keydown") {
      event.preventDefault();
      action();
    }
    // Pasting is left to the browser, which needs no permission for its own key. So is Tab, where no keys are taken.
    const scrolls = event.shiftKey && event.key.startsWith("Page");
    return !action && shortcut !== "mod+v" && (scrolls || !terminal.options.disableStdin);
  });
  return terminal;
}

/**
 * xterm 6.0 moves its scrollbar, and resets a timer, for every line that scrolls by. That is most of
 * what a flood costs. This has it done once for each run of the parser, and does nothing if xterm's insides change.
 */
export function calmScrollbar(terminal: Terminal): void {
  type Insides = { _core?: { _viewport?: { _sync?: (top?: number) => void } } };
  const viewport = (terminal as Insides)._core?._viewport;
  const sync = viewport?._sync?.bind(viewport);
  if (!viewport || !sync) {
    return;
  }
  let due = false;
  viewport._sync = (top) => {
    if (top !== undefined) {
      sync(top);
    } else if (!due) {
      due = true;
      queueMicrotask(() => {
        due = false;
        sync();
      });
    }
  };
}

let gpu: boolean | undefined;

function hasGpu(): boolean {
  // WebKitGTK claims a GPU whatever it has.
  if (/Linux/.test(navigator.platform) && /Apple/.test(navigator.vendor)) {
    return false;
  }
  const gl = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  const name = info ? String(gl?.getParameter(info.UNMASKED_RENDERER_WEBGL)) : "software";
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return !/swiftshader|llvmpipe|softpipe|software|basic render/i.test(name);
}

/** Draws with the GPU where there is one, until the returned function is called. A page gets few contexts. */
export function accelerate(terminal: Terminal): () => void {
  gpu ??= hasGpu();
  try {
    if (gpu) {
      const webgl = new WebglAddon();
      webgl.onContextLoss(() => webgl.dispose());
      terminal.loadAddon(webgl);
      return () => webgl.dispose();
    }
  } catch {
    // The terminal goes on drawing with the DOM.
    gpu = false;
  }
  return () => {};
}
