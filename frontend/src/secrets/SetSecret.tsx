import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { ActionDialog } from "../kit/ActionDialog";
import { Field, Segmented, TextField } from "../kit/Field";
import { formatCommand } from "../kit/format";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { type Secret, secretsQuery, setSecret } from "./data";
import { ValueField } from "./ValueField";
import { cleanValue, splitCommand } from "./words";

const lifetimes = [
  { hours: 1, title: "In 1 hour" },
  { hours: 12, title: "In 12 hours" },
  { hours: 24, title: "In 1 day" },
  { hours: 7 * 24, title: "In 7 days" },
  { hours: 30 * 24, title: "In 30 days" },
  { hours: 90 * 24, title: "In 90 days" },
];

const sources = [
  { value: "value", label: "Store a value" },
  { value: "command", label: "Ask a command" },
];

/** A new value must not lose the old one's expiry unnoticed. */
function ttlOf(secret: Secret | undefined): string {
  if (!secret?.expires_at) {
    return "";
  }
  const had = Math.round((Date.parse(secret.expires_at) - Date.parse(secret.created_at)) / 3_600_000);
  return `${lifetimes.find(({ hours }) => hours >= had)?.hours ?? 90 * 24}h`;
}

/** Adds a secret, or with `old` replaces that one. */
export function SetSecretDialog({ old, onClose }: { old?: Secret; onClose(): void }) {
  const [form, setForm] = useState({
    name: old?.name ?? "",
    source: old?.command ? "command" : "value",
    value: "",
    command: old?.command ? formatCommand(old.command) : "",
    hosts: old?.hosts.join(", ") ?? "",
    ttl: ttlOf(old),
  });
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    onChange: (event: { target: { value: string } }) => setForm({ ...form, [field]: event.target.value }),
  });
  const [name, value, command] = [form.name.trim(), cleanValue(form.value), splitCommand(form.command)];
  const stored = form.source === "value";
  const request = useRequest(async () => {
    const hosts = form.hosts.match(/[^\s,]+/g) ?? [];
    await setSecret(name, { ...(stored ? { value } : { command }), hosts, ttl: form.ttl || undefined });
    announce(`Saved \`${name}\``);
  });
  const taken = useQuery(secretsQuery).data?.some((each) => each.name === name) && !old && !request.isPending;
  return (
    <ActionDialog
      title={old ? `Replace ${old.name}` : "New secret"}
      action={old || taken ? "Replace" : "Save secret"}
      doing="Saving"
      request={request}
      disabled={!name || !(stored ? value : command?.length)}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      {!old && (
        <TextField
          label="Name"
          placeholder="GITHUB_TOKEN"
          hint={taken ? "There is one of this name, which this replaces." : "Also the name of its variable."}
          {...bind("name")}
        />
      )}
      <div>
        <Segmented
          label="Source"
          value={form.source}
          options={sources}
          onChange={(source) => setForm({ ...form, source })}
        />
      </div>
      {stored ? (
        <ValueField
          label="Value"
          hint="It is stored encrypted, and never shown again."
          autoFocus={Boolean(old)}
          value={form.value}
          onChange={(typed) => setForm({ ...form, value: typed })}
        />
      ) : (
        <TextField
          label="Command"
          placeholder="op read op://work/github/token"
          hint="It runs on your computer, with no shell, when the value is needed."
          error={!command && "A quote is not closed."}
          {...bind("command")}
        />
      )}
      <TextField
        label="Hosts"
        placeholder="api.github.com, github.com"
        hint="The real value goes only to these. With none, it can be given only as a file or a variable."
        {...bind("hosts")}
      />
      <Field label="Expires">
        {(control) => (
          <select className="input" {...bind("ttl")} {...control}>
            <option value="">Never</option>
            {lifetimes.map(({ hours, title }) => (
              <option key={hours} value={`${hours}h`}>
                {title}
              </option>
            ))}
          </select>
        )}
      </Field>
    </ActionDialog>
  );
}
