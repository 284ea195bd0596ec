import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import {
  memo,
  type ReactNode,
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { bodyHeight } from "./FileBody";
import type { Change } from "./list";
import { patchQuery, weightOf } from "./patches";
import type { Source } from "./source";
import { keyOf } from "./tree";

export interface DiffListHandle {
  show(index: number): void;
  /** The scrolling box, and a file in it if that is drawn. */
  find(index: number): { frame: Element; file: Element } | undefined;
}

interface DiffListProps {
  source: Source;
  changes: Change[];
  collapsed: ReadonlySet<string>;
  current: string | undefined;
  /** Tells which file is at the top. */
  onCurrent(key: string): void;
  children(change: Change): ReactNode;
  ref: Ref<DiffListHandle>;
}

export const headerHeight = 39;
const stride = 20;

type Stretch = { source: Source; changes: Change[]; step: number };

/** Keeps the diffs on either side of the screen at hand. It moves in strides, so that they come in batches. */
const ReadAhead = memo(({ source, changes, step }: Stretch) => {
  // A scroll bar that is dragged passes a stride each frame.
  const [rested, setRested] = useState(step);
  useEffect(() => {
    const timer = setTimeout(() => setRested(step), 150);
    return () => clearTimeout(timer);
  }, [step]);
  return <Fetch source={source} changes={changes} step={rested} />;
});

const Fetch = memo(({ source, changes, step }: Stretch) => {
  const near = changes.slice(Math.max(step - 1, 0) * stride, (step + 3) * stride);
  const due = near.filter((change) => change.counted && weightOf(change) === "light");
  useQueries({ queries: due.map((change) => ({ ...patchQuery(source, change), notifyOnChangeProps: [] })) });
  return null;
});

/** One continuous diff, of which only the files near the screen are drawn. */
export function DiffList({ source, changes, collapsed, current, onCurrent, children, ref }: DiffListProps) {
  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: changes.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((i: number) => keyOf(changes[i] as Change), [changes]),
    estimateSize: (i) => {
      const change = changes[i] as Change;
      return headerHeight + (collapsed.has(keyOf(change)) ? 0 : bodyHeight(change));
    },
    overscan: 1,
  });
  // Whatever changes size above the top must not move what is being read.
  list.shouldAdjustScrollPositionOnItemSizeChange = (item) => item.end <= (list.scrollOffset ?? 0) + 1;
  useImperativeHandle(ref, () => ({
    show: (index) => list.scrollToIndex(index, { align: "start" }),
    find(index) {
      const [frame, file] = [scroller.current, scroller.current?.querySelector(`[data-index="${index}"] > article`)];
      return frame && file ? { frame, file } : undefined;
    },
  }));

  // When the list changes, the file at the top stays there. If it has gone, the next takes its place.
  const top = useRef({ changes, index: 0, start: 0 });
  let anchor: (() => number) | undefined;
  if (top.current.changes !== changes && list.scrollOffset) {
    const { changes: old, index, start } = top.current;
    const places = new Map(changes.map((change, i) => [keyOf(change), i]));
    const heir = old.slice(index).find((change) => places.has(keyOf(change)));
    const at = heir ? (places.get(keyOf(heir)) ?? 0) : changes.length - 1;
    const within = heir === old[index] ? list.scrollOffset - start : 0;
    anchor = () => {
      list.getTotalSize();
      return (list.measurementsCache[at]?.start ?? 0) + within;
    };
    // Or this render would be of the files that have moved to the old offset.
    const offset = anchor();
    anchor = offset === list.scrollOffset ? undefined : anchor;
    list.scrollOffset = offset;
  }
  const items = list.getVirtualItems();
  const first = list.getVirtualItemForOffset((list.scrollOffset ?? 0) + 2);
  useLayoutEffect(() => {
    if (anchor && scroller.current) {
      list.scrollOffset = anchor();
      scroller.current.scrollTop = list.scrollOffset;
    }
    top.current = { changes, index: first?.index ?? 0, start: list.measurementsCache[first?.index ?? 0]?.start ?? 0 };
  });
  const firstKey = first && String(first.key);
  useEffect(() => {
    firstKey && onCurrent(firstKey);
  }, [firstKey, onCurrent]);

  const onScroll = () => {
    const key = list.getVirtualItemForOffset((scroller.current?.scrollTop ?? 0) + 2)?.key;
    key && onCurrent(String(key));
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it
    <section className="scroll changes-diff" aria-label="Diff" tabIndex={0} ref={scroller} onScroll={onScroll}>
      <div style={{ height: list.getTotalSize() }}>
        {items.map(({ key, index, start }) => (
          <div
            key={key}
            className="changes-file"
            data-index={index}
            data-current={key === current}
            ref={list.measureElement}
            // The last file fills the screen, so that any file can come to the top.
            style={{ top: start, minHeight: index === changes.length - 1 ? "100%" : undefined }}
          >
            {children(changes[index] as Change)}
          </div>
        ))}
      </div>
      <ReadAhead source={source} changes={changes} step={Math.floor((first?.index ?? 0) / stride)} />
    </section>
  );
}
