import type { MouseEvent } from "react";
import { desktop, openExternal } from "../desktop";

/** A web address. It opens outside the app, and what it leads to learns nothing of this page. */
export function ExternalLink({ href }: { href: string }) {
  if (!/^https?:\/\//i.test(href)) {
    return href;
  }
  const open = (event: MouseEvent) => {
    event.preventDefault();
    openExternal(href);
  };
  return (
    <a href={href} target="_blank" rel="noopener noreferrer" onClick={desktop && open}>
      {href}
    </a>
  );
}
