import "./terminal.css";
import { useLayoutEffect, useRef } from "react";
import { useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import { linkHint } from "./links";
import { SearchBar } from "./SearchBar";
import type { Screen } from "./screen";

/** A terminal, with what floats above it. */
export function ScreenView({ screen }: { screen: Screen }) {
  const holder = useRef<HTMLDivElement>(null);
  const { connection, link, finding } = useStore(screen.status);
  useLayoutEffect(() => (holder.current ? screen.show(holder.current) : undefined), [screen]);
  return (
    <div className="terminal-view" data-connection={connection}>
      <div ref={holder} />
      {finding > 0 && <SearchBar screen={screen} asked={finding} />}
      {connection === "reconnecting" && (
        <p className="terminal-note terminal-away" role="status">
          <span className="dot warn" />
          Reconnecting. {!screen.terminal.options.disableStdin && "What you type now is not sent."}
        </p>
      )}
      {link && (
        <p className="terminal-note terminal-link" role="tooltip">
          <span className="clip">
            <Literal text={link} />
          </span>
          <span className="soft">{linkHint}</span>
        </p>
      )}
    </div>
  );
}
