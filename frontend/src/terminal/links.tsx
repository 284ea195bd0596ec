import { isMac } from "../commands/keys";
import { openExternal } from "../desktop";
import { confirm } from "../kit/Dialog";
import { Literal } from "../kit/Text";

export const linkHint = isMac ? "⌘-click to open" : "Ctrl-click to open";

/** The address as a browser would read it, with look-alike letters spelled out. It is "" unless it is the web's. */
function webAddress(text: string): string {
  try {
    const url = new URL(text);
    // A name before an @ can pose as the host.
    url.username = url.password = "";
    return /^https?:$/.test(url.protocol) ? url.href : "";
  } catch {
    return "";
  }
}

function ask(address: string): Promise<boolean> {
  const body = (
    <div className="stack">
      <p>A program in the sandbox made this link, and its text may not say where it leads.</p>
      <code>
        <Literal text={address} />
      </code>
    </div>
  );
  return confirm({ title: "Open this link?", body, action: "Open" });
}

/** A link opens only on a click with the modifier. A `disguised` one has a text of its own, so it asks first. */
export function linkHandler(disguised: boolean, show: (address: string) => void) {
  return {
    hover: (_: MouseEvent, text: string) => show(webAddress(text)),
    leave: () => show(""),
    async activate(event: MouseEvent, text: string) {
      const address = webAddress(text);
      if (address && (isMac ? event.metaKey : event.ctrlKey) && (!disguised || (await ask(address)))) {
        openExternal(address);
      }
    },
  };
}
