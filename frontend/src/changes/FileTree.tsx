import { useVirtualizer } from "@tanstack/react-virtual";
import { Check, ChevronDown, ChevronRight, Undo2 } from "lucide-react";
import {
  type KeyboardEvent,
  type MouseEvent,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { rowAfterKey } from "../files/keys";
import { IconButton, onFirstClick } from "../kit/Button";
import { visible } from "../kit/format";
import { Literal } from "../kit/Text";
import type { Change } from "./list";
import { Counts, Signs, Status } from "./Marks";
import { type Row, rowsOf, toggled } from "./tree";

interface FileTreeProps {
  changes: Change[];
  current: Change | undefined;
  busy?: boolean;
  onPick(change: Change): void;
  /** Absent where the diff is only read. */
  onFolder?(action: "apply" | "discard", path: string): void;
  /** Told whether the selection is on a folder, and so not on the current file. */
  onFolderSelected(is: boolean): void;
}

const rowHeight = 26;

export function FileTree({ changes, current, busy, onPick, onFolder, onFolderSelected }: FileTreeProps) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => rowsOf(changes, closed), [changes, closed]);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 4,
  });

  // The selection follows the diff, except that it can rest on a folder until the diff moves on.
  const [rest, setRest] = useState<{ key: string; during: string | undefined }>();
  const resting = rest?.during === current?.path ? rows.findIndex(({ key }) => key === rest?.key) : -1;
  const holdsCurrent = ({ change, path }: Row) =>
    change ? change === current : closed.has(path) && current?.path.startsWith(`${path}/`);
  const at = resting >= 0 ? resting : rows.findIndex(holdsCurrent);
  const selected = rows[at]?.key;
  // biome-ignore lint/correctness/useExhaustiveDependencies: rows that come and go must not scroll the tree
  useEffect(() => {
    at >= 0 && list.scrollToIndex(at);
  }, [selected]);
  const folderSelected = at >= 0 && !rows[at]?.change;
  useLayoutEffect(() => {
    onFolderSelected(folderSelected);
    return () => onFolderSelected(false);
  }, [folderSelected, onFolderSelected]);

  const select = (row: Row | undefined) => {
    setRest(row && !row.change ? { key: row.key, during: current?.path } : undefined);
    row?.change && onPick(row.change);
  };
  const activate = (row: Row) => {
    select(row);
    row.change || setClosed(toggled(closed, row.path));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const [row, to] = [rows[at], rowAfterKey(event.key, at, rows.length)];
    if (event.target !== event.currentTarget) {
      return;
    }
    if (to !== undefined) {
      select(rows[to]);
    } else if (!row || !["Enter", " ", "ArrowLeft", "ArrowRight"].includes(event.key)) {
      return;
    } else if (event.key === "ArrowLeft" && (row.change || closed.has(row.path))) {
      select(rows.slice(0, at).findLast(({ depth }) => depth < row.depth) ?? row);
    } else if (event.key === "ArrowRight" && !closed.has(row.path)) {
      select(row.change ? row : rows[at + 1]);
    } else {
      activate(row);
    }
    event.preventDefault();
  };
  const folderButton = (action: "apply" | "discard", { key, path }: Row) => ({
    label: `${action === "apply" ? "Apply" : "Discard"} ${visible(path)}/`,
    disabled: busy,
    tabIndex: key === selected ? 0 : -1,
    onClick: (event: MouseEvent) => {
      event.stopPropagation();
      onFirstClick(() => onFolder?.(action, path))(event);
    },
  });

  const items = list.getVirtualItems();
  return (
    <div
      className="scroll changes-tree"
      role="tree"
      aria-label="Changed files"
      aria-activedescendant={items.some(({ index }) => index === at) ? `${id}-${at}` : undefined}
      tabIndex={0}
      ref={scroller}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: list.getTotalSize() + 8 }}>
        {items.map(({ index, start }) => {
          const row = rows[index] as Row;
          const { change, path, depth } = row;
          const Chevron = closed.has(path) ? ChevronRight : ChevronDown;
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and takes the keys
            <div
              key={row.key}
              id={`${id}-${index}`}
              className="changes-row"
              role="treeitem"
              aria-level={depth + 1}
              aria-selected={index === at}
              aria-expanded={change ? undefined : !closed.has(path)}
              title={visible(path)}
              style={{ top: start, paddingLeft: 6 + Math.min(depth, 8) * 12 }}
              onClick={() => activate(row)}
            >
              {change ? <Status status={change.status} /> : <Chevron aria-hidden className="soft" />}
              <span className={change ? "grow clip" : "grow clip soft"}>
                <Literal text={change?.kind === "folder" ? `${row.name}/` : row.name} />
              </span>
              {change && <Signs change={change} />}
              {change && <Counts {...change.lines} />}
              {!change && onFolder && (
                <span className="changes-row-actions">
                  <IconButton icon={Undo2} {...folderButton("discard", row)} />
                  <IconButton icon={Check} {...folderButton("apply", row)} />
                </span>
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}
