import type { ComponentProps, ReactNode } from "react";
import { Field, TextField } from "../kit/Field";

interface NetworkFieldProps {
  mode: string;
  onMode(mode: string): void;
  hosts: ComponentProps<"input"> & { error: ReactNode };
}

/** The network's mode, and hosts besides the profile's. */
export function NetworkField({ mode, onMode, hosts: { error, ...hosts } }: NetworkFieldProps) {
  return (
    <fieldset className="field" aria-label="What it connects to">
      <div className="create-base">
        <Field label="Network">
          {({ id }) => (
            <select id={id} className="input" value={mode} onChange={(event) => onMode(event.target.value)}>
              <option value="">Default</option>
              <option value="none">None</option>
              <option value="listed">Listed only</option>
              <option value="ask">Ask</option>
              <option value="public">Public</option>
            </select>
          )}
        </Field>
        {mode !== "none" && (
          <TextField
            label="Allowed hosts"
            placeholder="packages, example.com:443"
            aria-describedby={error ? "create-network-note" : undefined}
            aria-invalid={Boolean(error)}
            {...hosts}
          />
        )}
      </div>
      {error && (
        <p id="create-network-note" className="bad">
          {error}
        </p>
      )}
    </fieldset>
  );
}
