import { refractor } from "refractor/core";

/** A stretch of a line that looks alike. */
export interface Span {
  text: string;
  className: string;
}

// Grammars are regular expressions that run on the page's thread, so their input is bounded.
const maxText = 150_000;
const maxLine = 1000;
const maxShown = 10_000;

const looks = new Map(
  Object.entries({
    comment: "comment prolog doctype cdata",
    keyword: "keyword atrule important tag selector title",
    string: "string char regex attr-value url code-snippet",
    value: "number boolean constant builtin property attr-name key symbol",
    name: "function class-name decorator annotation",
    plain: "interpolation script",
  }).flatMap(([look, kinds]) => kinds.split(" ").map((kind) => [kind, `code-${look}`])),
);

type Nodes = ReturnType<typeof refractor.highlight>["children"];

function plain(line: string): Span[] {
  const rest = line.length - maxShown;
  const spans = [{ text: line.slice(0, maxShown), className: "" }];
  return rest > 0 ? [...spans, { text: `${rest.toLocaleString()} more characters`, className: "code-note" }] : spans;
}

/** Colours lines that follow one another. */
export function highlight(lines: string[], language: string | undefined): Span[][] {
  const text = lines.map((line) => (line.length > maxLine ? "" : line)).join("\n");
  if (!language || text.length > maxText) {
    return lines.map(plain);
  }
  const coloured: Span[][] = [[]];
  const walk = (nodes: Nodes, className: string) => {
    for (const node of nodes) {
      if (node.type === "element") {
        const kinds = [node.properties.className].flat().map((kind) => looks.get(String(kind)));
        walk(node.children, kinds.find(Boolean) ?? className);
      } else if (node.type === "text") {
        node.value.split("\n").forEach((piece, i) => {
          if (i > 0) {
            coloured.push([]);
          }
          const last = coloured.at(-1)?.at(-1);
          if (last?.className === className) {
            last.text += piece;
          } else {
            coloured.at(-1)?.push({ text: piece, className });
          }
        });
      }
    }
  };
  walk(refractor.highlight(text, language).children, "");
  // Whatever a grammar does, what is shown is what the file holds.
  return lines.map((line, i) => (coloured[i]?.map((span) => span.text).join("") === line ? coloured[i] : plain(line)));
}
