import { DraftboxError } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useCallback, useState } from "react";
import { folderQuery } from "../create/projects";
import { FieldError } from "../create/Refusal";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { Problem } from "../kit/Banner";
import { Segmented, TextField } from "../kit/Field";
import { createStore, useStore } from "../kit/store";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { navigate } from "../routes";
import { type Bind, KubeFields, SSHFields } from "./AddressFields";
import { blankForm, type Form, faultsOf, requestOf } from "./address";
import { refreshMachines } from "./data";

const opened = createStore<Form | null>(null);
const close = () => opened.set(null);

export function openAddMachine(kind: "ssh" | "kube" = "ssh"): void {
  opened.set({ ...blankForm, kind });
}

export function AddMachine() {
  const form = useStore(opened);
  return form && <Flow initial={form} />;
}

const kinds = [
  { value: "ssh", label: "SSH host" },
  { value: "kube", label: "Kubernetes" },
];

function Flow({ initial }: { initial: Form }) {
  const [form, setForm] = useState(initial);
  const home = useQuery(folderQuery("~")).data?.path;
  const request = useRequest(async (sent: Form) => {
    const { name } = await body(api().POST("/v1/machines", { body: requestOf(sent, home) }));
    await refreshMachines();
    announce(`Added \`${name}\``);
  });
  const { isPending } = request;
  const error = request.variables?.kind === form.kind ? request.error : null;
  const ofName =
    error instanceof DraftboxError && (error.code === "name_taken" || /cannot be the name of/.test(error.message));
  const faults = faultsOf(form);
  const set = (field: keyof Form, value: string) => isPending || setForm({ ...form, [field]: value });
  const bind: Bind = (field) => ({
    value: form[field],
    error: faults[field],
    onChange: (event) => set(field, event.target.value),
  });
  // With the options open, the end of the dialog is out of sight.
  const reveal = useCallback((element: HTMLElement | null) => element?.scrollIntoView({ block: "nearest" }), []);
  const ssh = form.kind === "ssh";
  // Its card has the steps and the warnings.
  const onSuccess = () => {
    close();
    navigate("/machines");
  };
  return (
    <ActionDialog
      title="Add a machine"
      action="Add machine"
      doing={ssh ? "Trying the host" : "Trying the cluster"}
      request={{ isPending, error: null }}
      disabled={!form.name.trim() || !(ssh ? form.host : form.context).trim() || Object.keys(faults).length > 0}
      onSubmit={() => request.mutate(form, { onSuccess })}
      onClose={close}
    >
      <div>
        <Segmented label="Kind" value={form.kind} options={kinds} onChange={(kind) => set("kind", kind)} />
      </div>
      <div ref={ofName ? reveal : undefined}>
        <TextField
          label="Name"
          autoFocus
          placeholder={ssh ? "build" : "farm"}
          hint="Sandboxes and profiles choose it by this name."
          {...bind("name")}
          error={ofName && <FieldError error={error} />}
        />
      </div>
      {ssh ? <SSHFields bind={bind} /> : <KubeFields bind={bind} />}
      {error && !ofName && (
        <div ref={reveal}>
          <Problem error={error} />
        </div>
      )}
    </ActionDialog>
  );
}
