import { Field } from "../kit/Field";
import { type Machine, useUsableMachines } from "../machines/data";
import { kindInWords, waitInWords } from "../machines/words";

interface MachineFieldProps {
  chosen: Machine | undefined;
  /** The profile chose it, and not the user. */
  inherited: boolean;
  onChange(name: string): void;
}

/** Shows only where there is a choice. */
export function MachineField({ chosen, inherited, onChange }: MachineFieldProps) {
  const machines = useUsableMachines();
  const hint = [inherited && "The profile names it.", chosen && waitInWords(chosen)].filter(Boolean).join(" ");
  return (
    machines.length > 1 && (
      <Field label="Machine" hint={hint}>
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
