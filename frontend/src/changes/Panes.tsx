import "./changes.css";
import { PanelLeft, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Segmented } from "../kit/Field";
import { count } from "../kit/format";
import { type Browse, type FileProps, viewChoice } from "./browse";
import { DiffList } from "./DiffList";
import { FileTree } from "./FileTree";
import { Counts } from "./Marks";

interface ToolbarProps {
  browse: Browse;
  /** What each line of the list is. */
  noun: string;
  /** The action that is under way. */
  doing?: string;
  children?: ReactNode;
}

export function Toolbar({ browse, noun, doing, children }: ToolbarProps) {
  const { tree, treeless, toggleTree, filtered, changes, all, totals, view } = browse;
  return (
    <div className={treeless ? "toolbar" : "toolbar changes-toolbar"}>
      {!treeless && <IconButton icon={PanelLeft} label="File tree" aria-expanded={tree} onClick={toggleTree} />}
      <span className="row grow">
        <span className="clip" role="status">
          {doing
            ? `${doing}…`
            : `${filtered ? `${changes.length.toLocaleString()} of ` : ""}${count(all.length, noun)}`}
        </span>
        {totals && !doing && <Counts {...totals} />}
      </span>
      <Segmented
        label="Layout"
        value={view}
        options={[
          { value: "unified", label: "Unified" },
          { value: "split", label: "Split" },
        ]}
        onChange={viewChoice.set}
      />
      {children}
    </div>
  );
}

interface PanesProps {
  browse: Browse;
  busy?: boolean;
  onFolder?(action: "apply" | "discard", path: string): void;
  children(file: FileProps): ReactNode;
}

/** The tree beside the diff. */
export function Panes({ browse, busy, onFolder, children }: PanesProps) {
  const { source, changes, current, collapsed, filter, setFilter } = browse;
  return (
    <div className="changes-panes">
      {browse.tree && (
        <div className="changes-side">
          <input
            className="input"
            type="search"
            aria-label="Filter the changed files"
            placeholder="Filter"
            spellCheck={false}
            ref={browse.field}
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
            onKeyDown={({ key, currentTarget }) => (key === "Escape" || key === "Enter") && currentTarget.blur()}
          />
          {changes.length > 0 && (
            <FileTree
              {...{ changes, current, busy, onFolder }}
              onPick={browse.pick}
              onFolderSelected={browse.setFolderSelected}
            />
          )}
        </div>
      )}
      {changes.length === 0 ? (
        <Empty
          icon={SearchX}
          title="No path matches"
          actions={<Button onClick={() => setFilter("")}>Clear the filter</Button>}
        >
          The filter looks for its text anywhere in a path.
        </Empty>
      ) : (
        <DiffList
          key={filter}
          ref={browse.diff}
          {...{ source, changes, collapsed }}
          current={browse.currentKey}
          onCurrent={browse.setCurrentKey}
        >
          {(change) => children(browse.propsOf(change))}
        </DiffList>
      )}
    </div>
  );
}
