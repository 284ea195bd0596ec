import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { connected } from "../data/live";
import { Problem } from "../kit/Banner";
import { useStore } from "../kit/store";
import { Waiting } from "../kit/Waiting";

interface PageProps {
  title: string;
  actions?: ReactNode;
  /** The sheet's. */
  className?: string;
  /** Lets the keyboard scroll a page that may have no control in it. */
  focusable?: boolean;
  children: ReactNode;
}

/** A title bar above one sheet that scrolls. */
export function Page({ title, actions, className = "", focusable, children }: PageProps) {
  return (
    <div className="pane">
      <header className="title-bar">
        <h1 className="grow">{title}</h1>
        {actions}
      </header>
      <div className="scroll" tabIndex={focusable ? 0 : undefined}>
        <div className={`sheet ${className}`}>{children}</div>
      </div>
    </div>
  );
}

/** What a page waits for, or why that failed. While the manager is away, the shell's banner says so. */
export function Fetching({ query, children }: { query: UseQueryResult; children: string }) {
  const online = useStore(connected);
  if (query.error) {
    return online && <Problem error={query.error} retry={() => query.refetch({ cancelRefetch: false })} />;
  }
  return !query.data && <Waiting>{children}</Waiting>;
}
