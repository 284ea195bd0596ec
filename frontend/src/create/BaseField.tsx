import type { ComponentProps, ReactNode } from "react";
import { Field, TextField } from "../kit/Field";

interface BaseFieldProps {
  live: boolean;
  /** A live base lies on the project itself, which only this computer has. */
  local: boolean;
  onBase(base: string): void;
  from: ComponentProps<"input"> & { error: ReactNode };
}

/** Which state of the project a draft starts from. */
export function BaseField({ live, local, onBase, from: { error, ...from } }: BaseFieldProps) {
  const told = live
    ? "Your own edits show through. There are no snapshots, forks or merges."
    : from.value
      ? "A copy of that commit, without your uncommitted work."
      : "A copy of the project as it is now. Your later edits come in when you sync.";
  return (
    <fieldset className="field" aria-label="Where it starts">
      <div className="create-base">
        <Field label="Base">
          {({ id }) => (
            <select
              id={id}
              className="input"
              aria-describedby="create-base-note"
              value={live ? "live" : ""}
              onChange={(event) => onBase(event.target.value)}
            >
              <option value="">Frozen</option>
              {local && <option value="live">Live</option>}
            </select>
          )}
        </Field>
        {!live && (
          <TextField
            label="Start from"
            placeholder="A branch, tag or commit"
            aria-describedby="create-base-note"
            aria-invalid={Boolean(error)}
            {...from}
          />
        )}
      </div>
      <p id="create-base-note" className={error ? "bad" : "soft"}>
        {error || told}
      </p>
    </fieldset>
  );
}
