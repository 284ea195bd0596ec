import { ChevronDown, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { nameOf } from "../files/paths";
import { visible } from "../kit/format";
import { Literal } from "../kit/Text";
import type { Change } from "./list";
import { Counts, Status } from "./Marks";

export interface FileHeaderProps {
  change: Change;
  collapsed: boolean;
  onToggle(change: Change): void;
  badges?: ReactNode;
  /** Its buttons. */
  children?: ReactNode;
}

/** Names a changed path, and sticks while its diff scrolls. */
export function FileHeader({ change, collapsed, onToggle, badges, children }: FileHeaderProps) {
  const { path } = change;
  const name = nameOf(path);
  return (
    <header className="changes-file-header">
      <button type="button" className="row grow" aria-expanded={!collapsed} onClick={() => onToggle(change)}>
        {collapsed ? <ChevronRight aria-hidden /> : <ChevronDown aria-hidden />}
        <Status status={change.status} />
        <span className="changes-path" title={visible(path)}>
          <span className="clip soft">
            <Literal text={path.slice(0, -name.length)} />
          </span>
          <span className="clip">
            <Literal text={change.kind === "folder" ? `${name}/` : name} />
          </span>
        </span>
        {badges}
        <Counts {...change.lines} />
      </button>
      {children}
    </header>
  );
}
