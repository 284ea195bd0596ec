import { Literal, Prose } from "../kit/Text";

const maxNamed = 20;

/** Paths that deserve a closer look, each with why. */
export function Flagged({ flags }: { flags: { path: string; message: string }[] }) {
  return (
    <ul className="stack wrap changes-flagged" aria-label="Flagged">
      {flags.slice(0, maxNamed).map(({ path, message }) => (
        <li key={path + message}>
          <code>
            <Literal text={path} />
          </code>
          <p className="soft">
            <Prose text={`${message}.`} />
          </p>
        </li>
      ))}
      {flags.length > maxNamed && <li>And {(flags.length - maxNamed).toLocaleString()} more.</li>}
    </ul>
  );
}
