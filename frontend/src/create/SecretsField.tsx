// The form holds its secrets as the API spells them, with spaces between.
import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { IconButton } from "../kit/Button";
import { Field } from "../kit/Field";
import { secretsQuery } from "../secrets/data";
import { formatGiven, forms, parseGiven } from "../secrets/words";

interface SecretsProps {
  value: string;
  onChange(value: string): void;
}

const wordsOf = (value: string) => value.split(" ").filter(Boolean);

export function SecretsField({ value, onChange }: SecretsProps) {
  const stored = useQuery(secretsQuery).data ?? [];
  const chosen = wordsOf(value).map((word) => parseGiven(word).name);
  const others = stored.filter(({ name }) => !chosen.includes(name));
  return (
    <Field label="Secrets">
      {(control) => (
        <select
          className="input"
          value=""
          onChange={({ target }) => onChange(`${value} ${target.value}`.trim())}
          {...control}
        >
          <option value="">{others.length > 0 ? "Add one…" : chosen.length > 0 ? "No others" : "None stored"}</option>
          {others.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function ChosenSecrets({ value, onChange }: SecretsProps) {
  const words = wordsOf(value);
  return (
    words.length > 0 && (
      <ul className="field" aria-label="Chosen secrets">
        {words.map(parseGiven).map(({ name, form }, i) => (
          <li key={name} className="row create-secret">
            <code className="grow clip">{name}</code>
            <select
              className="input"
              aria-label={`Form of ${name}`}
              value={form}
              onChange={({ target }) =>
                onChange(words.with(i, formatGiven(parseGiven(`${name}:${target.value}`))).join(" "))
              }
            >
              {Object.entries(forms).map(([each, title]) => (
                <option key={each} value={each}>
                  {title}
                </option>
              ))}
            </select>
            <IconButton
              icon={X}
              label={`Leave out ${name}`}
              onClick={() => onChange(words.toSpliced(i, 1).join(" "))}
            />
          </li>
        ))}
      </ul>
    )
  );
}
