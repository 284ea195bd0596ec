import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** The next step. */
  children: ReactNode;
  actions?: ReactNode;
}

/** A pane with nothing to show yet. It centres itself in a flex column. */
export function Empty({ icon: Icon, title, children, actions }: EmptyProps) {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <h2>{title}</h2>
      <div className="soft prose wrap">{children}</div>
      {actions && <div className="empty-actions">{actions}</div>}
    </div>
  );
}
