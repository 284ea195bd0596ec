import "./secrets.css";
import type { ReactNode } from "react";
import { Field } from "../kit/Field";

interface ValueFieldProps {
  label: string;
  hint?: ReactNode;
  value: string;
  autoFocus?: boolean;
  onChange(value: string): void;
}

/** Not a password's field, which would drop the line ends of a pasted key, and which browsers offer to keep. */
export function ValueField({ label, hint, onChange, ...input }: ValueFieldProps) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <textarea
          className="input secrets-value"
          rows={2}
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && !event.shiftKey) {
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }
          }}
          {...control}
          {...input}
        />
      )}
    </Field>
  );
}
