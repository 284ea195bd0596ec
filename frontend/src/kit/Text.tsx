import { splitInvisible } from "./format";

/** A name or a command that a sandbox or a user made, with its invisible characters shown. */
export function Literal({ text }: { text: string }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place
  const parts = splitInvisible(text).map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part));
  return <span className="literal">{parts}</span>;
}

/** One of the manager's messages, as a sentence. What stands in backticks is code. */
export function Prose({ text }: { text: string }) {
  const sentence = text.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return (
    <span className="prose">
      {sentence.split(/`([^`]+)`/).map((part, i) => {
        const Tag = i % 2 ? "code" : "span";
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place
          <Tag key={i} style={{ whiteSpace: "pre-line" }}>
            {splitInvisible(part).map((piece, j) => (j % 2 && piece === "\\n" ? "\n" : piece))}
          </Tag>
        );
      })}
    </span>
  );
}
