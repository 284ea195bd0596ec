import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ViewType } from "react-diff-view";
import { Failure } from "../files/Failure";
import { imageType, Picture } from "../files/Picture";
import { Button } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { count, formatBytes } from "../kit/format";
import { Literal } from "../kit/Text";
import { type HunkControls, Hunks, lineHeight } from "./Hunks";
import type { Change } from "./list";
import { useOutdated } from "./outdated";
import type { Patch } from "./patch";
import { limits, linesOf, patchQuery, weightOf } from "./patches";
import type { Source } from "./source";

export interface BodyProps {
  source: Source;
  change: Change;
  view: ViewType;
  /** The user has asked for it, though it is large. */
  loaded: boolean;
  onLoad(change: Change): void;
  controls?: HunkControls;
}

const link = "120000";
const isImage = ({ kind, path }: Change) => kind === "file" && imageType(path) !== undefined;

function textHeight(change: Change): number {
  const context = change.status === "M" ? 7 : 0;
  return weightOf(change) === "light" ? Math.max(linesOf(change) + context, 2) * lineHeight : 44;
}

/** A guess, for as long as it has not been drawn. */
export function bodyHeight(change: Change): number {
  return isImage(change) ? 280 : textHeight(change);
}

export function FileBody(props: BodyProps) {
  const { source, change } = props;
  const { path, status, revision } = change;
  if (change.kind === "folder") {
    const what = { A: "A new folder.", M: "The folder's permissions changed.", D: "The folder is deleted." };
    return <p className="changes-remark">{what[status]}</p>;
  }
  const { content } = source;
  if (!isImage(change) || !content) {
    return <Text {...props} />;
  }
  const picture = (side: "before" | "after", label: string) => {
    const open = (signal: AbortSignal) => content(path, side, signal);
    return <Picture path={path} label={label} version={[source.id, revision]} open={open} />;
  };
  return (
    <>
      <div className="changes-pictures">
        {status !== "A" && picture("before", "Before")}
        {status !== "D" && picture("after", "After")}
      </div>
      {change.lines && !change.lines.binary && <Text {...props} />}
    </>
  );
}

function Text({ source, change, view, loaded, onLoad, controls }: BodyProps) {
  const weight = weightOf(change);
  const wanted = weight === "light" || (weight === "heavy" && loaded);
  const query = useQuery({
    ...patchQuery(source, change),
    enabled: wanted && Boolean(change.counted),
    placeholderData: keepPreviousData,
  });
  useOutdated(source.id, change.path, wanted && query.isPlaceholderData);
  const patch = query.data;
  const size = formatBytes(change.size);
  const extent = linesOf(change) > limits.lines[0] ? count(linesOf(change), "changed line") : size;
  const limit = (i: 0 | 1) => `${count(limits.lines[i], "line")} or ${formatBytes(limits.bytes[i])}`;
  const stub = (why: string) => (
    <div className="changes-remark row">
      <span className="grow">{why}</span>
      <Button onClick={() => onLoad(change)}>Load diff</Button>
    </div>
  );
  if (weight === "none" || (wanted && patch?.binary)) {
    return <p className="changes-remark">A binary file of {size}.</p>;
  }
  if (weight === "excessive") {
    return (
      <div className="changes-remark stack">
        {extent}. A diff over {limit(1)} is not shown here.{source.command && " Read it in the project's folder:"}
        {source.command && <CommandLine text={source.command(change.path)} />}
      </div>
    );
  }
  if (!wanted) {
    return stub(`${extent}. A diff over ${limit(0)} waits until you ask.`);
  }
  if (query.error) {
    return <Failure error={query.error} retry={query.refetch} />;
  }
  if (!patch) {
    return (
      <div className="changes-remark" style={{ height: textHeight(change) }}>
        <span className="waiting">Reading the diff…</span>
      </div>
    );
  }
  const lines = patch.hunks.flatMap((hunk) => hunk.changes);
  if (!loaded && lines.some(({ content }) => content.length > limits.lineLength)) {
    return stub(`It looks minified: a line is over ${count(limits.lineLength, "character")}.`);
  }
  if ([patch.oldMode ?? link, patch.newMode ?? link].every((mode) => mode === link) && lines.length > 0) {
    const target = (other: string) => {
      const own = lines.filter(({ type }) => type !== other);
      const text = own.map(({ content, ending }) => content + { LF: "\n", CRLF: "\r\n", none: "" }[ending]).join("");
      return (
        <code>
          <Literal text={text} />
        </code>
      );
    };
    return (
      <p className="changes-remark prose wrap">
        {change.status === "D" ? "It was a link to " : "A link to "}
        {target(change.status === "D" ? "insert" : "delete")}
        {change.status === "M" && <>, which led to {target("insert")}</>}
      </p>
    );
  }
  const remark = remarkOn(patch, change);
  const divisible = change.status === "M" && patch.hunks.length > 1 && ![patch.oldMode, patch.newMode].includes(link);
  return (
    <>
      {remark && <p className="changes-remark">{remark}</p>}
      <Hunks
        path={change.path}
        hunks={patch.hunks}
        view={change.status === "M" ? view : "unified"}
        controls={divisible ? controls : undefined}
      />
    </>
  );
}

/** What the lines do not tell. */
function remarkOn({ oldMode, newMode, hunks }: Patch, { status }: Change): string {
  const executable = "100755";
  if (oldMode && newMode && oldMode !== newMode) {
    if (oldMode === link || newMode === link) {
      return newMode === link ? "The file became a link, to the path that is added." : "The link became a file.";
    }
    return newMode === executable ? "It is now executable." : "It is no longer executable.";
  }
  if (hunks.length === 0) {
    return status === "M" ? "Only its permissions changed." : "An empty file.";
  }
  return !oldMode && newMode === executable ? "It is executable." : "";
}
