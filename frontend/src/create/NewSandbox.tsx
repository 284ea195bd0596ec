import "./create.css";
import { useState } from "react";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { TextField } from "../kit/Field";
import { formatBytes } from "../kit/format";
import { createStore, useStore } from "../kit/store";
import { Steps } from "../kit/Waiting";
import { Starting } from "../machines/Progress";
import { BaseField } from "./BaseField";
import { ImageField } from "./ImageField";
import { MachineField } from "./MachineField";
import { NetworkField } from "./NetworkField";
import { ProfileField } from "./ProfileField";
import { ProjectField } from "./ProjectField";
import { Reach } from "./Reach";
import { FieldError, Refusal } from "./Refusal";
import { asTyped, blankForm, type Form, fieldOf } from "./request";
import { ChosenSecrets, SecretsField } from "./SecretsField";
import { useCreate } from "./useCreate";
import { bareOf, useDestination, usePreview } from "./usePreview";

const opened = createStore<Form | null>(null);
const close = () => opened.set(null);

export function openNewSandbox(project = ""): void {
  opened.set({ ...blankForm, project: asTyped(project) });
}

/** The template is a snapshot, as `SANDBOX@SNAPSHOT`. */
export function openFromTemplate(template: string): void {
  opened.set({ ...blankForm, template });
}

export function openOnImage(image: string): void {
  opened.set({ ...blankForm, image });
}

export function NewSandbox() {
  const form = useStore(opened);
  return form && <Flow initial={form} />;
}

const limits = [
  { field: "cpu", label: "CPU", key: "cpu", format: String },
  { field: "memory", label: "Memory", key: "memory_bytes", format: formatBytes },
  { field: "pids", label: "Processes", key: "pids", format: String },
  { field: "disk", label: "Disk", key: "disk_bytes", format: formatBytes },
] as const;

function Flow({ initial }: { initial: Form }) {
  const [form, setForm] = useState(initial);
  const { preview, stale, error: foreseen, refetch } = usePreview(form);
  // So that the defaults still show while a limit or the name is refused.
  const bare = usePreview(bareOf(form));
  const defaults = [{ preview, stale }, bare].find((each) => each.preview && !each.stale)?.preview?.sandbox.limits;
  const { create, steps, isPending, error: refused, form: sent, machine: awaited } = useCreate(close);
  const machine = useDestination(form);
  const local = !machine || machine.kind === "local";
  // Also when it was the profile that moved it.
  if (!local && form.base) {
    setForm({ ...form, base: "" });
  }

  const error = (sent === form && refused) || foreseen;
  const atFault = fieldOf(error, form);
  const errorAt = (field: keyof Form) => atFault === field && <FieldError error={error} />;
  const set = (field: keyof Form, value: string) => isPending || setForm({ ...form, [field]: value });
  const bind = (field: keyof Form) => ({
    value: form[field],
    readOnly: isPending,
    onChange: (event: { target: { value: string } }) => set(field, event.target.value),
  });
  const limitAtFault = limits.some(({ field }) => field === atFault);
  const retry = () => {
    // A new form is no longer the one that was refused.
    setForm({ ...form });
    void refetch();
    void bare.refetch({ cancelRefetch: false });
  };

  const actions = (
    <>
      <div className="grow create-steps" role="status">
        {isPending && <Steps steps={steps} />}
      </div>
      <Button onClick={close}>{isPending ? "Close" : "Cancel"}</Button>
      <Button type="submit" variant="primary" aria-disabled={isPending}>
        Create sandbox
      </Button>
    </>
  );
  return (
    <Dialog wide title="New sandbox" onClose={close} onSubmit={() => create(form)} actions={actions}>
      <div className="create-columns">
        <div className="create-fields">
          {form.template ? (
            <TextField
              label="Template"
              readOnly
              value={form.template}
              hint="It starts with this snapshot's project, draft and home."
            />
          ) : (
            <ProjectField
              recent
              readOnly={isPending}
              label="Project folder"
              value={form.project}
              hint="Leave it empty for a sandbox with no project."
              error={errorAt("project")}
              onChange={(value) => set("project", value)}
            />
          )}
          {!form.template && (
            <MachineField
              chosen={machine}
              inherited={!form.machine && machine?.default === false}
              onChange={(name) => isPending || setForm({ ...form, machine: name, base: "" })}
            />
          )}
          {form.project.trim() && (
            <BaseField
              local={local}
              live={form.base === "live"}
              onBase={(base) => set("base", base)}
              from={{ ...bind("from"), error: errorAt("from") }}
            />
          )}
          <ProfileField value={form.profile} error={errorAt("profile")} onChange={(name) => set("profile", name)} />
          <div className="create-pair">
            {!form.template && <ImageField value={form.image} onChange={(name) => set("image", name)} />}
            <SecretsField value={form.secrets} onChange={(value) => set("secrets", value)} />
          </div>
          <ChosenSecrets value={form.secrets} onChange={(value) => set("secrets", value)} />
          <NetworkField
            mode={form.net}
            onMode={(mode) => set("net", mode)}
            hosts={{ ...bind("allow"), error: errorAt("allow") }}
          />
          <TextField label="Name" placeholder="Optional" error={errorAt("name")} {...bind("name")} />
          <fieldset className="field" aria-label="Limits">
            <div className="create-limits">
              {limits.map(({ field, label, key, format }) => (
                <TextField
                  key={field}
                  label={label}
                  placeholder={defaults && (defaults[key] ? format(defaults[key]) : "No limit")}
                  aria-invalid={atFault === field}
                  aria-describedby={!limitAtFault || atFault === field ? "create-limits-note" : undefined}
                  {...bind(field)}
                />
              ))}
            </div>
            <p id="create-limits-note" className={limitAtFault ? "bad" : "soft"}>
              {limitAtFault ? <FieldError error={error} /> : "Sizes take a unit, as in 512m or 4g."}
            </p>
          </fieldset>
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <section className="create-preview" aria-label="What it can reach" aria-busy={stale} tabIndex={0}>
          {isPending && <Starting machine={awaited} className="create-machine" />}
          <div className="row">
            <h3 className="grow">What it can reach</h3>
            <span className="soft" role="status">
              {stale && "Checking…"}
            </span>
          </div>
          {error && !atFault && <Refusal error={error} project={form.project} retry={retry} />}
          {atFault && <p className="soft">This shows once the marked field is put right.</p>}
          {preview && !error && (
            <div className={stale ? "stack create-stale" : "stack"} aria-hidden={stale}>
              <Reach preview={preview} />
            </div>
          )}
        </section>
      </div>
    </Dialog>
  );
}
