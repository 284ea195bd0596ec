import { Field } from "../kit/Field";
import { type Machine, useUsableMachines } from "../machines/data";
import { kindInWords } from "../machines/words";

const waits: Partial<Record<Machine["state"], string>> = {
  absent: "It is made first, which takes a few minutes.",
  stopped: "It is started first.",
  broken: "Its last start failed. It is tried again.",
};

/** Shows only where there is a choice. */
export function MachineField({ chosen, onChange }: { chosen: Machine | undefined; onChange(name: string): void }) {
  const machines = useUsableMachines();
  return (
    machines.length > 1 && (
      <Field label="Machine" hint={chosen && waits[chosen.state]}>
        {(control) => (
          <select
            className="input"
            value={chosen?.name}
            onChange={(event) => onChange(event.target.value)}
            {...control}
          >
            {machines.map((machine) => (
              <option key={machine.name} value={machine.name}>
                {machine.name} · {kindInWords(machine)}
              </option>
            ))}
          </select>
        )}
      </Field>
    )
  );
}
