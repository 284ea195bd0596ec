import { CopyButton } from "../kit/Copy";

export function Snippet({ text, name }: { text: string; name: string }) {
  return (
    <div className="command-line connect-snippet">
      <pre className="grow">{text.trimEnd()}</pre>
      <CopyButton text={text} label={`Copy ${name}`} />
    </div>
  );
}
