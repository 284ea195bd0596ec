import { CommandLine } from "../kit/Copy";
import { Prose } from "../kit/Text";
import { commandsIn } from "./checks";

/** A hint, and each of its commands ready to copy. */
export function Fix({ hint }: { hint: string }) {
  return (
    <div className="section">
      <p>
        <Prose text={hint} />
      </p>
      {commandsIn(hint).map((command) => (
        <CommandLine key={command} text={command} />
      ))}
    </div>
  );
}
