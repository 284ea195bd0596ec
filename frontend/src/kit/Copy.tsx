import { Check, Copy } from "lucide-react";
import { useEffect, useState } from "react";
import { IconButton } from "./Button";
import { Literal } from "./Text";
import { announceFailure } from "./toast";

/** Writes the clipboard. Call it only for a click or a key. */
export async function copyText(text: string): Promise<void> {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
    event.stopPropagation();
  };
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The app's page is not a secure context on every system.
    addEventListener("copy", fill, true);
    const copied = document.execCommand("copy");
    removeEventListener("copy", fill, true);
    if (!copied) {
      throw new Error("the clipboard cannot be written, so select the text and copy it");
    }
  }
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (copied) {
      const timer = setTimeout(() => setCopied(false), 1500);
      return () => clearTimeout(timer);
    }
  }, [copied]);
  const copy = () => copyText(text).then(() => setCopied(true), announceFailure);
  return <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />;
}

/** A line for the user's own terminal. */
export function CommandLine({ text }: { text: string }) {
  return (
    <div className="command-line">
      <code className="grow wrap">
        <Literal text={text} />
      </code>
      <CopyButton text={text} />
    </div>
  );
}
