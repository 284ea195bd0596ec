import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Field, LinesField, TextField } from "../kit/Field";
import type { Form } from "./address";

export type Bind = (field: keyof Form) => {
  value: string;
  error: string | undefined;
  onChange(event: { target: { value: string } }): void;
};

/** It stays open while one of its fields is at fault, or nothing would say why the button is off. */
function Options({ faulty, children }: { faulty?: boolean; children: ReactNode }) {
  return (
    <details className="machine-options">
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button */}
      <summary className="row soft" onClick={(event) => faulty && event.preventDefault()}>
        <ChevronRight aria-hidden />
        More options
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}

export function SSHFields({ bind }: { bind: Bind }) {
  return (
    <>
      <TextField
        label="Host"
        placeholder="me@build.example.com"
        hint="As ssh takes it, or an alias from your config. It needs bubblewrap, and a login that asks nothing."
        {...bind("host")}
      />
      <Options>
        <TextField label="SSH config file" placeholder="~/.ssh/config" {...bind("config")} />
        <TextField
          label="Folder there"
          placeholder="~/.local/state/draftbox-machines"
          hint="Drafts are kept under it."
          {...bind("dir")}
        />
      </Options>
    </>
  );
}

export function KubeFields({ bind }: { bind: Bind }) {
  const [volume, privileged] = [bind("volume"), bind("privileged")];
  const none = volume.value === "none";
  return (
    <>
      <TextField label="Context" placeholder="staging" hint="As your kubeconfig names it." {...bind("context")} />
      <TextField
        label="Image"
        placeholder="example.com/draftbox-guest:1"
        hint="The guest's image, in a registry that the nodes can pull from."
        {...bind("image")}
      />
      <Options faulty={(["perPod", "cpus", "selector"] as const).some((field) => bind(field).error)}>
        <LinesField label="Kubeconfig files" rows={1} placeholder="~/.kube/config" {...bind("kubeconfig")} />
        <div className="create-pair">
          <TextField label="Namespace" placeholder="The context's" {...bind("namespace")} />
          <TextField label="Sandboxes per pod" placeholder="Default" inputMode="numeric" {...bind("perPod")} />
        </div>
        <fieldset className="field" aria-label="Size of each pod">
          <div className="machine-size">
            <TextField label="CPUs" placeholder="Default" inputMode="numeric" {...bind("cpus")} />
            <TextField label="Memory" placeholder="Default" {...bind("memory")} />
            <TextField label="Disk" placeholder="Default" {...bind("disk")} />
          </div>
          <p className="soft">Of each pod. Sizes take a unit, as in 8g.</p>
        </fieldset>
        <Field label="Volume" hint={none && "Unapplied work is then lost if a pod is evicted or deleted."}>
          {(control) => (
            <select className="input" value={volume.value} onChange={volume.onChange} {...control}>
              <option value="">Persistent, if there is a storage class</option>
              <option value="persistent">Persistent</option>
              <option value="none">None</option>
            </select>
          )}
        </Field>
        <div className="create-pair">
          {!none && <TextField label="Storage class" placeholder="The cluster's" {...bind("storageClass")} />}
          <TextField label="RuntimeClass" placeholder="The cluster's" {...bind("runtimeClass")} />
        </div>
        <LinesField label="Node selector" placeholder="KEY=VALUE" hint="One to a line." {...bind("selector")} />
        <LinesField label="Tolerations" placeholder="KEY=VALUE:EFFECT" hint="One to a line." {...bind("tolerations")} />
        <label className="row">
          <input
            type="checkbox"
            checked={Boolean(privileged.value)}
            onChange={({ target }) => privileged.onChange({ target: { value: target.checked ? "yes" : "" } })}
          />
          Privileged, for nodes that give a pod no user namespace
        </label>
      </Options>
    </>
  );
}
