import type { ReactNode } from "react";
import { splitInvisible } from "../../kit/format";
import type { Span } from "./highlight";
import "./code.css";

const maxMarks = 200;

/** Draws code with its invisible characters spelled out, tabs aside. */
export function renderSpan({ text, className }: Span, key: number): ReactNode {
  const parts = splitInvisible(text);
  const shown = parts.map((part, i) => {
    if (i % 2 && part === "\\t") {
      return "\t";
    }
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place
    return i % 2 && i < 2 * maxMarks ? <mark key={i}>{part}</mark> : part;
  });
  return className || parts.length > 1 ? (
    <span key={key} className={className}>
      {shown}
    </span>
  ) : (
    text
  );
}
