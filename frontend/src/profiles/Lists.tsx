import "./profiles.css";
import type { Schemas } from "@draftbox/sdk";
import { useState } from "react";
import { useShortPath } from "../create/projects";
import { Literal } from "../kit/Text";

const few = 6;

/** Paths, hosts or patterns. `total` is for a list that the manager has cut short. */
export function Names({ names, total = names.length }: { names: string[]; total?: number }) {
  const [all, setAll] = useState(false);
  const shown = all ? names : names.slice(0, few);
  const more = `and ${(total - shown.length).toLocaleString()} more`;
  return (
    names.length > 0 && (
      <div className="profiles-names">
        {[...new Set(shown)].map((name) => (
          <code key={name}>
            <Literal text={name} />
          </code>
        ))}
        {shown.length < names.length ? (
          <button type="button" onClick={() => setAll(true)}>
            {more}
          </button>
        ) : (
          shown.length < total && more
        )}
      </div>
    )
  );
}

export function Mounts({ mounts }: { mounts: Schemas["Mount"][] }) {
  const short = useShortPath();
  return (
    <ul className="profiles-mounts">
      {mounts.map(({ host, guest, mode }) => (
        <li key={guest}>
          <code>
            <Literal text={short(host)} />
          </code>{" "}
          at{" "}
          <code>
            <Literal text={guest} />
          </code>{" "}
          <span className={mode === "rw" ? "badge warn" : "badge"}>
            {mode === "rw" ? "writes to your real files" : "read-only"}
          </span>
        </li>
      ))}
    </ul>
  );
}
