// While a new revision's diff loads, the old one stays on screen. Applying then would write what nobody saw.
import { useLayoutEffect } from "react";

const outdated = new Set<string>();

export const isOutdated = (id: string, path: string) => outdated.has(`${id}/${path}`);

/** Marks a file for as long as what is shown of it is from an older revision. */
export function useOutdated(id: string, path: string, is: boolean): void {
  useLayoutEffect(() => {
    if (is) {
      outdated.add(`${id}/${path}`);
      return () => void outdated.delete(`${id}/${path}`);
    }
  }, [id, path, is]);
}
