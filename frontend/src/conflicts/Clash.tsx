import { Check } from "lucide-react";
import { Segmented } from "../kit/Field";
import { Literal } from "../kit/Text";
import { type Choice, type Chunk, textOf } from "./merge";

const context = 2;

const linesOf = (text: string) => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

function Lines({ lines, className = "" }: { lines: string[]; className?: string }) {
  return (
    lines.length > 0 && (
      <pre className={className}>
        {lines.map((line, i) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
          <div key={i}>
            <Literal text={line.replaceAll("\t", "    ") || " "} />
          </div>
        ))}
      </pre>
    )
  );
}

interface ClashProps {
  title: string;
  chunk: Chunk;
  /** The merged text on either side. */
  above: string;
  below: string;
  choice: Choice | undefined;
  onChoose(choice: Choice): void;
}

/** Lines that did not merge, side by side. */
export function Clash({ title, chunk, above, below, choice, onChoose }: ClashProps) {
  const take = choice?.take;
  const side = (which: "project" | "draft", name: string) => {
    const taken = take === which || take === "both";
    return (
      <div className="conflict-side" data-taken={take && take !== "edit" ? taken : undefined}>
        <p className="row soft">
          {name} {taken && <Check className="ok" aria-hidden />}
        </p>
        {chunk[which] ? <Lines lines={linesOf(chunk[which])} /> : <p className="soft">No lines</p>}
      </div>
    );
  };
  const choose = (next: Choice["take"] | "") => {
    if (next === "edit") {
      onChoose({ take: next, text: textOf(chunk, choice ?? { take: "both" }).replaceAll("\r\n", "\n") });
    } else if (next) {
      onChoose({ take: next });
    }
  };
  return (
    <fieldset className="card conflict-clash" aria-label={title}>
      <div className="row conflict-head">
        <span className={take ? "dot ok" : "dot warn"} />
        <span className="grow">{title}</span>
        <Segmented
          label="Take"
          value={take ?? ""}
          options={[
            { value: "project", label: "Project" },
            { value: "draft", label: "Draft" },
            { value: "both", label: "Both" },
            { value: "edit", label: "Edit" },
          ]}
          onChange={choose}
        />
      </div>
      <Lines className="soft" lines={linesOf(above).slice(-context)} />
      <div className="conflict-sides">
        {side("project", "Project")}
        {side("draft", "Draft")}
      </div>
      {choice?.take === "edit" && (
        <textarea
          className="input mono"
          aria-label="The lines to keep"
          spellCheck={false}
          autoCapitalize="off"
          rows={Math.min(Math.max(choice.text.split("\n").length, 2), 20)}
          value={choice.text}
          onChange={(event) => onChoose({ take: "edit", text: event.target.value })}
        />
      )}
      <Lines className="soft" lines={linesOf(below).slice(0, context)} />
    </fieldset>
  );
}
