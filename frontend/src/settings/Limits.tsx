import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { useCommands } from "../commands/registry";
import { pathOf, putSandbox, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { TextField } from "../kit/Field";
import { formatBytes, formatDuration } from "../kit/format";
import { announce, announceFailure } from "../kit/toast";
import { changesOf, type Edits, isCount, liveLimits } from "./edits";

async function update(sandbox: Sandbox, { pids, ...rest }: Edits): Promise<Sandbox> {
  const request = { params: { path: pathOf(sandbox) }, body: { ...rest, pids: pids ? Number(pids) : undefined } };
  const answer = await body(api().PATCH("/v1/sandboxes/{name}", request));
  putSandbox(answer);
  return answer;
}

async function updateWithUndo(sandbox: Sandbox, changes: Edits): Promise<void> {
  const { limits } = await update(sandbox, changes);
  const changed = liveLimits.filter(({ name }) => name in changes);
  const back = Object.fromEntries(changed.map(({ name, field, exact }) => [name, exact(sandbox.limits[field])]));
  const told = changed.map(({ label, field, format }) => `${label}: ${format(limits[field])}`).join(", ");
  announce(`Changed the limits of ${sandbox.name}. ${told}`, {
    topic: `limits of ${sandbox.id}`,
    run: () => update(sandbox, back).catch(announceFailure),
  });
}

export function Limits({ sandbox }: { sandbox: Sandbox }) {
  const { limits } = sandbox;
  const form = useRef<HTMLFormElement>(null);
  const [edits, setEdits] = useState<Edits>({});
  const changes = changesOf(edits, limits);
  const dirty = Object.keys(changes).length > 0;
  const badPids = changes.pids !== undefined && !isCount(changes.pids);
  const change = useMutation({
    mutationFn: (asked: Edits) => updateWithUndo(sandbox, asked),
    onSuccess: () => setEdits({}),
  });
  const edit = (next: Edits) => {
    change.reset();
    setEdits(next);
  };
  useCommands([
    {
      id: "settings.limits",
      title: "Change limits",
      group: "Settings",
      keys: ["l"],
      run: () => form.current?.querySelector<HTMLInputElement>("input:enabled")?.focus(),
    },
  ]);

  const holds = sandbox.state === "running" ? "In force" : "At the next start";
  return (
    <section className="section" aria-label="Limits">
      <div>
        <h2>Limits</h2>
        <p className="soft">They hold for all its runs together. These three change at once, with no restart.</p>
      </div>
      <div className="card">
        <form
          ref={form}
          className="settings-part stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (dirty && !badPids && !change.isPending) {
              change.mutate(changes);
            }
          }}
        >
          <div className="settings-columns">
            {liveLimits.map(({ name, label, field, format, text }) => (
              <TextField
                key={name}
                label={label}
                disabled={limits[field] === 0}
                readOnly={change.isPending}
                value={edits[name] ?? (limits[field] ? text(limits[field]) : "")}
                placeholder={limits[field] ? text(limits[field]) : "No limit"}
                onChange={(event) => edit({ ...edits, [name]: event.target.value })}
                hint={limits[field] ? `${holds}: ${format(limits[field])}` : "This machine cannot enforce it."}
                error={name === "pids" && badPids && "Write a whole number above 0."}
              />
            ))}
          </div>
          {change.error && <Problem error={change.error} />}
          {dirty && (
            <div className="row">
              <Button type="submit" variant="primary" disabled={badPids || change.isPending}>
                {change.isPending ? "Changing…" : "Change limits"}
              </Button>
              <Button variant="quiet" disabled={change.isPending} onClick={() => edit({})}>
                Cancel
              </Button>
            </div>
          )}
        </form>
        <dl className="settings-part settings-columns">
          {[
            ["Disk", limits.disk_bytes && formatBytes(limits.disk_bytes)],
            ["Timeout of a run", limits.timeout_seconds && formatDuration(limits.timeout_seconds)],
            ["Lifetime", limits.lifetime_seconds && formatDuration(limits.lifetime_seconds)],
          ].map(([label, value]) => (
            <div key={label}>
              <dt className="soft">{label}</dt>
              <dd>{value || "No limit"}</dd>
            </div>
          ))}
        </dl>
      </div>
    </section>
  );
}
