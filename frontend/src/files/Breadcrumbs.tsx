import { Fragment } from "react";
import type { Sandbox } from "../data/queries";
import { baseName } from "../kit/hostPaths";
import { Literal } from "../kit/Text";
import { nameOf, parentsOf, pathRoute } from "./paths";

export function Breadcrumbs({ sandbox, root, path }: { sandbox: Sandbox; root: string; path: string }) {
  const outside = path.startsWith("/");
  const steps = [...parentsOf(path), path].filter((step) => step !== "" && step !== "/");
  const crumbs = [
    { to: "", name: baseName(root) },
    ...(outside ? [{ to: "/", name: "Sandbox root" }] : []),
    ...steps.map((step) => ({ to: step, name: nameOf(step) })),
  ];
  return (
    <nav className="files-crumbs grow" aria-label="Path">
      {crumbs.map(({ to, name }) => (
        <Fragment key={to}>
          {to !== "" && <span aria-hidden>{to === "/" ? "·" : "/"}</span>}
          <a className="clip" href={`#${pathRoute(sandbox.name, "files", to)}`} aria-current={to === path && "page"}>
            <Literal text={name} />
          </a>
        </Fragment>
      ))}
    </nav>
  );
}
