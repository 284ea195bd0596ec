import type { Schemas } from "@draftbox/sdk";
import { Button } from "../kit/Button";
import { count } from "../kit/format";
import { Literal } from "../kit/Text";

const and = new Intl.ListFormat("en-GB");

/** What the draft holds that apply never writes. */
export function LeftOut({ list: { summary, held }, onBranch }: { list: Schemas["Changes"]; onBranch(): void }) {
  const parts = [
    summary.ignored > 0 && count(summary.ignored, "ignored file"),
    summary.held > 0 && count(summary.held, "held write"),
    summary.commits && "the draft's commits",
  ].filter((part) => part !== false);
  if (parts.length === 0) {
    return null;
  }
  return (
    <details className="changes-left-out soft wrap">
      <summary>Apply leaves out {and.format(parts)}.</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls it */}
      <div className="stack" tabIndex={0}>
        {summary.ignored > 0 && (
          <p>
            Files that git ignores stay in the sandbox. Copy them out with <code>draftbox promote</code>.
          </p>
        )}
        {held.length > 0 && (
          <ul>
            {held.map(({ path, reason }) => (
              <li key={path}>
                <code>
                  <Literal text={path} />
                </code>
                : {reason}
              </li>
            ))}
            {summary.held > held.length && <li>And {(summary.held - held.length).toLocaleString()} more.</li>}
          </ul>
        )}
        {summary.commits && (
          <div className="row">
            <p>What the commits changed is listed as changes. A branch keeps the commits themselves.</p>
            <Button onClick={onBranch}>Apply as a branch…</Button>
          </div>
        )}
      </div>
    </details>
  );
}
