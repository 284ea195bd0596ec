import { type ReactNode, useState } from "react";
import { ActionDialog } from "../kit/ActionDialog";
import { Field } from "../kit/Field";
import { useRequest } from "../kit/useRequest";
import { setSecret } from "../secrets/data";
import { ValueField } from "../secrets/ValueField";
import type { Preset } from "./data";

interface ApiKeyProps {
  preset: Preset;
  /** Those that can be pasted. */
  keys: Preset["keys"];
  onDone(): void;
  onClose(): void;
  children: ReactNode;
}

export function ApiKey({ preset, keys, onDone, onClose, children }: ApiKeyProps) {
  const [name, setName] = useState(keys[0]?.secret ?? "");
  const [value, setValue] = useState("");
  const hosts = keys.find(({ secret }) => secret === name)?.hosts ?? [];
  const request = useRequest(() => setSecret(name, { value: value.trim(), hosts }));
  return (
    <ActionDialog
      title={`Sign in to ${preset.title}`}
      action="Save and start"
      doing="Saving"
      request={request}
      disabled={!value.trim()}
      onSubmit={() => request.mutate(undefined, { onSuccess: onDone })}
      onClose={onClose}
    >
      {children}
      {keys.length > 1 && (
        <Field label="Kind of key">
          {(control) => (
            <select className="input" value={name} onChange={(event) => setName(event.target.value)} {...control}>
              {keys.map(({ secret }) => (
                <option key={secret}>{secret}</option>
              ))}
            </select>
          )}
        </Field>
      )}
      <ValueField
        label="API key"
        hint={`It is stored as the secret ${name}, and sent only to ${hosts.join(", ")}. The agent gets a placeholder.`}
        autoFocus
        value={value}
        onChange={setValue}
      />
    </ActionDialog>
  );
}
