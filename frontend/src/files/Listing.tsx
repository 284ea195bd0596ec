import { useVirtualizer } from "@tanstack/react-virtual";
import { File, FileQuestion, FileSymlink, Folder } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useMemo, useRef, useState } from "react";
import { formatBytes, formatTime } from "../kit/format";
import { Literal } from "../kit/Text";
import type { Entry } from "./data";
import { rowAfterKey } from "./keys";

interface ListingProps {
  entries: Entry[];
  /** The name that is selected at first. */
  from: string;
  markOf(name: string): string | undefined;
  onOpen(name: string): void;
}

const kinds = {
  folder: [Folder, "Folder"],
  file: [File, "File"],
  link: [FileSymlink, "Link"],
  other: [FileQuestion, "Special"],
} as const;
const names = new Intl.Collator(undefined, { numeric: true });
const foldersFirst = (a: Entry, b: Entry) =>
  Number(b.kind === "folder") - Number(a.kind === "folder") || names.compare(a.name, b.name);

export function Listing({ entries, from, markOf, onOpen }: ListingProps) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useMemo(() => entries.toSorted(foldersFirst), [entries]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 30,
    paddingStart: 4,
    paddingEnd: 4,
    overscan: 6,
  });
  const [selected, setSelected] = useState(from);
  const found = rows.findIndex(({ name }) => name === selected);
  const at = Math.max(found, 0);
  // biome-ignore lint/correctness/useExhaustiveDependencies: rows that come and go must not scroll the list
  useEffect(() => list.scrollToIndex(at), [selected]);

  const onKeyDown = (event: KeyboardEvent) => {
    const to = rowAfterKey(event.key, at, rows.length);
    const row = rows[to ?? at];
    if (row && (to !== undefined || event.key === "Enter" || event.key === "ArrowRight")) {
      event.preventDefault();
      to === undefined ? onOpen(row.name) : setSelected(row.name);
    }
  };
  const items = list.getVirtualItems();
  return (
    <>
      <div className="files-row files-columns soft" aria-hidden>
        <span>Name</span>
        <span>Kind</span>
        <span>Size</span>
        <span>Modified</span>
      </div>
      <div
        className="scroll files-listing"
        role="listbox"
        aria-label="Files"
        aria-activedescendant={items.some(({ index }) => index === at) ? `${id}-${at}` : undefined}
        tabIndex={0}
        ref={scroller}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const { name, kind, size, modified, target } = rows[index] as Entry;
            const [[Icon, label], mark] = [kinds[kind], markOf(name)];
            return (
              // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and takes the keys
              <div
                key={name}
                id={`${id}-${index}`}
                className="files-row"
                role="option"
                aria-selected={index === at}
                aria-posinset={index + 1}
                aria-setsize={rows.length}
                style={{ top: start }}
                onClick={({ detail }) => detail < 2 && onOpen(name)}
              >
                <span className="row">
                  <Icon aria-hidden className="soft" />
                  <span className="clip">
                    <Literal text={name} />
                    {target && (
                      <span className="soft">
                        {" → "}
                        <Literal text={target} />
                      </span>
                    )}
                  </span>
                  {mark && <span className={mark === "Added" ? "badge ok" : "badge warn"}>{mark}</span>}
                </span>
                <span className="soft">{label}</span>
                <span className="soft">{kind === "file" && formatBytes(size)}</span>
                <span className="soft clip">{formatTime(modified)}</span>
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
