import { useVirtualizer } from "@tanstack/react-virtual";
import { useMemo, useRef } from "react";
import { highlight } from "./code/highlight";
import { useLanguage } from "./code/languages";
import { renderSpan } from "./code/Spans";

/** A file's text, read-only, of which only the lines near the screen are drawn. */
export function Source({ path, text }: { path: string; text: string }) {
  const language = useLanguage(path);
  const lines = useMemo(() => highlight(text.replace(/\r?\n$/, "").split(/\r?\n/), language), [text, language]);
  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 20,
    paddingStart: 8,
    paddingEnd: 8,
    overscan: 60,
  });
  const items = list.getVirtualItems();
  const width = `${String(lines.length).length + 4}ch`;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <section className="scroll code files-source" aria-label="Content" tabIndex={0} ref={scroller}>
      <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => (
          <div key={index} className="files-line">
            <span className="files-number" style={{ width }}>
              {index + 1}
            </span>
            {lines[index]?.map(renderSpan)}
          </div>
        ))}
      </div>
    </section>
  );
}
