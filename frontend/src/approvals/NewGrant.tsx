import type { Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useShortPath } from "../create/projects";
import { type Sandbox, sandboxesQuery } from "../data/queries";
import { ActionDialog } from "../kit/ActionDialog";
import { Field, Segmented, TextField } from "../kit/Field";
import { visible } from "../kit/format";
import { useRequest } from "../kit/useRequest";
import { createGrant } from "./data";

const forms = {
  "net:egress:": {
    name: "A host",
    label: "Host and port",
    example: "example.com:443",
    hint: "The host may start with *. and the port may be *.",
  },
  "net:host:": {
    name: "A port of this computer",
    label: "Port",
    example: "5432",
    hint: "What listens there then answers on the sandbox's localhost.",
  },
  "cmd:": { name: "A command", label: "Its first words", example: "git push", hint: "It then runs without asking." },
  "tool:": {
    name: "A tool",
    label: "Server and tool",
    example: "github.create_issue",
    hint: "It is then called without asking, where a profile names it.",
  },
};
type Prefix = keyof typeof forms;
const prefixes = Object.keys(forms) as Prefix[];

type Place = Omit<Schemas["CreateGrant"], "grant">;

export function NewGrant({ sandbox, onClose }: { sandbox?: Sandbox; onClose(): void }) {
  const all = useQuery(sandboxesQuery).data ?? [];
  const short = useShortPath();
  const sandboxes = sandbox ? [sandbox] : all.filter(({ state }) => state !== "unknown");
  const projects = [...new Set(sandboxes.map(({ project }) => project))].filter(Boolean);
  const option = (label: string, place: Place) => ({ label, value: JSON.stringify(place) });
  const places = [
    ...sandboxes.map(({ id, name }) => option(`The sandbox ${name}`, { scope: "sandbox", sandbox: id })),
    ...projects.map((project) => option(`Every sandbox of ${visible(short(project))}`, { scope: "project", project })),
    option("Every sandbox", { scope: "always" }),
  ];
  // Without a sandbox there is no safe guess.
  const [place, setPlace] = useState(sandbox ? (places[0]?.value ?? "") : "");
  const [prefix, setPrefix] = useState<Prefix>("net:egress:");
  const [typed, setTyped] = useState("");
  const text = typed.trim();
  // A whole grant may have been pasted.
  const grant = prefixes.some((each) => text.toLowerCase().startsWith(each)) ? text : prefix + text;
  const request = useRequest(() => createGrant({ grant, ...(JSON.parse(place) as Place) }));
  const { label, example, hint } = forms[prefix];
  return (
    <ActionDialog
      title="Add a grant"
      action="Grant"
      doing="Granting"
      request={request}
      disabled={!text || !place}
      onSubmit={() => request.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <div>
        <Segmented<Prefix>
          label="Kind"
          value={prefix}
          onChange={setPrefix}
          options={prefixes
            .filter((value) => !sandbox || value.startsWith("net:"))
            .map((value) => ({ value, label: forms[value].name }))}
        />
      </div>
      <TextField
        autoFocus
        label={label}
        placeholder={example}
        hint={hint}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Field label="Holds in">
        {(control) => (
          <select className="input" value={place} onChange={(event) => setPlace(event.target.value)} {...control}>
            {!place && <option value="">Choose…</option>}
            {places.map(({ label, value }) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        )}
      </Field>
    </ActionDialog>
  );
}
