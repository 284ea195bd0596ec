import { useState } from "react";
import { api } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { TextField } from "../kit/Field";
import { formatBytes } from "../kit/format";
import { announce } from "../kit/toast";
import { useRequest } from "../kit/useRequest";
import { forcing, runsEnd } from "./actions";
import type { Machine } from "./data";

export function ResizeDialog({ machine, onClose }: { machine: Machine; onClose(): void }) {
  const { name } = machine;
  const [shown] = useState({
    cpus: `${machine.cpus}`,
    memory: formatBytes(machine.memory_bytes),
    disk: formatBytes(machine.disk_bytes),
  });
  const [form, setForm] = useState(shown);
  // What is shown is rounded, so only what was edited is sent.
  const edited = (field: keyof typeof form) => (form[field].trim() !== shown[field] && form[field].trim()) || undefined;
  const [cpus, memory, disk] = [edited("cpus"), edited("memory"), edited("disk")];
  // It is sent as a number, where 0 would mean no change.
  const cpusError = cpus && !/^0*[1-9]\d{0,3}$/.test(cpus) && "Write a whole number.";
  const request = useRequest(async () => {
    const body = { cpus: cpus ? Number(cpus) : undefined, memory, disk };
    const resize = (force: boolean) =>
      api().PATCH("/v1/machines/{name}", { params: { path: { name }, query: { force } }, body });
    if (await forcing(resize, `Resize ${name} and end its runs?`, "Resize anyway", runsEnd)) {
      announce(`Resized ${name}`);
      onClose();
    }
  });
  const bind = (field: keyof typeof form) => ({
    value: form[field],
    readOnly: request.isPending,
    onChange: (event: { target: { value: string } }) => setForm({ ...form, [field]: event.target.value }),
  });
  return (
    <ActionDialog
      title={`Resize ${name}`}
      action="Resize"
      doing="Resizing"
      request={request}
      disabled={Boolean(cpusError) || !(cpus || memory || disk)}
      onSubmit={() => request.mutate()}
      onClose={onClose}
    >
      <div className="machine-size">
        <TextField label="CPUs" inputMode="numeric" error={cpusError} {...bind("cpus")} />
        <TextField label="Memory" {...bind("memory")} />
        <TextField label="Disk" {...bind("disk")} />
      </div>
      <p className="soft">
        Sizes take a unit, as in 8g, and a disk can only grow.
        {machine.state === "running" && " The machine restarts, and every draft is kept."}
      </p>
    </ActionDialog>
  );
}
