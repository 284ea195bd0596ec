import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { profilesQuery } from "../data/queries";
import { Field } from "../kit/Field";
import { visible } from "../kit/format";
import { Literal } from "../kit/Text";

interface ProfileFieldProps {
  value: string;
  error?: ReactNode;
  onChange(name: string): void;
}

export function ProfileField({ value, error, onChange }: ProfileFieldProps) {
  const profiles = useQuery(profilesQuery).data ?? [];
  const profile = profiles.find(({ name }) => name === value);
  const hint = (
    <span className="wrap">
      {profile ? <Literal text={profile.description} /> : "The project's draftbox.yaml if it has one, else standard."}
    </span>
  );
  return (
    <Field label="Profile" error={error} hint={hint}>
      {(control) => (
        <select className="input" value={value} onChange={(event) => onChange(event.target.value)} {...control}>
          <option value="">Default</option>
          {profiles.map(({ name }) => (
            <option key={name} value={name}>
              {visible(name)}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
