import { splitBeyondAscii, splitInvisible } from "./format";

/** A name or a command that a sandbox or a user made, with its invisible characters shown. */
export function Literal({ text }: { text: string }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place
  const parts = splitInvisible(text).map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part));
  return <span className="literal">{parts}</span>;
}

/** What a person is asked to trust. Any character beyond ASCII may pose as another, so each is marked with its code. */
export function Exact({ text, most }: { text: string; most?: number }) {
  const shown = most && text.length > most ? [...text].slice(0, most).join("") : text;
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts have no identity but their place
  const parts = splitBeyondAscii(shown).map((part, i) => (i % 2 ? <mark key={i}>{part}</mark> : part));
  return (
    <span className="literal exact">
      {parts}
      {shown !== text && "…"}
    </span>
  );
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
