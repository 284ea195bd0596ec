import type { ReactNode } from "react";

/** A line of a `dl.facts`. With nothing to say, it is left out. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    children && (
      <>
        <dt>{name}</dt>
        <dd>{children}</dd>
      </>
    )
  );
}
