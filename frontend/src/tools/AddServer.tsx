import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { LinesField, Segmented, TextField } from "../kit/Field";
import { count } from "../kit/format";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { secretsQuery } from "../secrets/data";
import { splitCommand } from "../secrets/words";
import { refreshServers } from "./data";
import { linesOf } from "./words";

const kinds = [
  { value: "command", label: "Run a command" },
  { value: "url", label: "Connect to a URL" },
];

export function AddServerDialog({ onClose }: { onClose(): void }) {
  const [form, setForm] = useState({
    name: "",
    kind: "command",
    command: "",
    secrets: "",
    env: "",
    url: "",
    headers: "",
  });
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    onChange: (event: { target: { value: string } }) => setForm({ ...form, [field]: event.target.value }),
  });
  const [name, url, command] = [form.name.trim(), form.url.trim(), splitCommand(form.command)];
  const runs = form.kind === "command";
  const stored = useQuery(secretsQuery).data?.map((secret) => secret.name) ?? [];
  const request = useRequest(async () => {
    const how = runs
      ? { command, env: linesOf(form.env), secrets: form.secrets.match(/[^\s,]+/g) ?? [] }
      : { url, headers: linesOf(form.headers) };
    const added = await body(api().POST("/v1/tools", { body: { name, ...how } }));
    await refreshServers();
    announce(`Added \`${name}\`, with ${count(added.tool_count, "tool")}`);
  });
  return (
    <ActionDialog
      title="New server"
      action="Add server"
      doing={runs ? "Starting it and listing its tools" : "Listing its tools"}
      request={request}
      disabled={!name || !(runs ? command?.length : url)}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <TextField label="Name" placeholder="github" hint="Also the name of its module." {...bind("name")} />
      <div>
        <Segmented label="Kind" value={form.kind} options={kinds} onChange={(kind) => setForm({ ...form, kind })} />
      </div>
      {runs ? (
        <>
          <TextField
            label="Command"
            placeholder="github-mcp-server stdio"
            hint="It runs on your computer as you, outside any sandbox, with no shell."
            error={!command && "A quote is not closed."}
            {...bind("command")}
          />
          <TextField
            label="Secrets"
            placeholder="GITHUB_TOKEN, API_KEY=WORK_KEY"
            hint="Each sets the variable of its name, or the one before the equals sign."
            list="tools-secrets"
            {...bind("secrets")}
          />
          <datalist id="tools-secrets">
            {stored.map((each) => (
              <option key={each} value={each} />
            ))}
          </datalist>
          <LinesField
            label="Variables"
            placeholder="LOG_LEVEL=info"
            hint="One to a line. They are stored in the clear, so put keys in Secrets."
            {...bind("env")}
          />
        </>
      ) : (
        <>
          <TextField
            label="URL"
            placeholder="https://mcp.example.com/mcp"
            hint="It must speak streamable HTTP."
            {...bind("url")}
          />
          <LinesField
            label="Headers"
            placeholder={`Authorization: Bearer {${stored[0] ?? "GITHUB_TOKEN"}}`}
            hint="One to a line. A secret's name in braces stands for its value, and the rest is stored in the clear."
            {...bind("headers")}
          />
        </>
      )}
    </ActionDialog>
  );
}
