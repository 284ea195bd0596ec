import { Fragment } from "react";
import { sandboxRoute } from "../routes";

const few = 3;

/** Sandboxes by name, for a table's cell. */
export function SandboxLinks({ names }: { names: string[] }) {
  return (
    <>
      {names.length === 0 && <span className="soft">None</span>}
      {names.slice(0, few).map((name, i) => (
        <Fragment key={name}>
          {i > 0 && ", "}
          <a href={`#${sandboxRoute(name)}`}>{name}</a>
        </Fragment>
      ))}
      {names.length > few && <span className="soft"> and {(names.length - few).toLocaleString()} more</span>}
    </>
  );
}
