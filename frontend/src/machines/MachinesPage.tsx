import { useMutation, useQuery } from "@tanstack/react-query";
import { Laptop, Play, Scaling, Server, Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { useStore } from "../kit/store";
import { announceFailure } from "../kit/toast";
import { Waiting } from "../kit/Waiting";
import { deleteMachine, stopMachine } from "./actions";
import { type Machine, machinesQuery, useOwns, useStart } from "./data";
import { Log } from "./Log";
import { StartSteps, Trouble } from "./Progress";
import { ResizeDialog } from "./Resize";
import { kindInWords, sandboxesInWords, sizeInWords, stateNames } from "./words";

export function MachinesPage() {
  const { data: machines, error, refetch } = useQuery({ ...machinesQuery, staleTime: 0 });
  const failed = useStore(connected) && error;
  return (
    <div className="pane">
      <header className="title-bar">
        <h1 className="grow">Machines</h1>
      </header>
      <div className="scroll">
        <div className="sheet machine-sheet">
          {failed && <Problem error={error} retry={refetch} />}
          {!machines && !error && <Waiting>Listing machines</Waiting>}
          {machines?.map((machine) => (
            <Card key={machine.name} machine={machine} />
          ))}
        </div>
      </div>
    </div>
  );
}

const tones: Partial<Record<Machine["state"], string>> = { running: "ok", broken: "bad" };

function Card({ machine }: { machine: Machine }) {
  const { name, state, managed, arch } = machine;
  const Icon = managed ? Server : Laptop;
  const size = sizeInWords(machine).join(" · ");
  const [owns, online] = [useOwns(), useStore(connected)];
  return (
    <section className="card stack machine-card" aria-label={name}>
      <header className="row">
        <Icon aria-hidden className="soft" />
        <h2 className="clip">{name}</h2>
        {machine.default && <span className="badge">Default</span>}
        <span className="row soft grow machine-state" role="status">
          <span className={`dot ${(online && tones[state]) || ""}`} />
          {stateNames[state]}
        </span>
        {owns && managed && <Controls machine={machine} />}
      </header>
      <dl className="facts">
        <dt>Kind</dt>
        <dd>{[kindInWords(machine), arch].filter(Boolean).join(" · ")}</dd>
        {size && (
          <>
            <dt>{state === "absent" ? "Would have" : "Resources"}</dt>
            <dd>{size}</dd>
          </>
        )}
        {state !== "absent" && (
          <>
            <dt>Sandboxes</dt>
            <dd>{sandboxesInWords(machine)}</dd>
          </>
        )}
      </dl>
      {state === "absent" && !machine.default && (
        <p className="soft">A VM is a second wall around code that you do not trust. It is made at its first use.</p>
      )}
      {(state === "starting" || state === "broken") && <StartSteps machine={machine} />}
      {/* A VM that nobody has asked for is no fault. */}
      <Trouble machine={machine} tone={state === "absent" && !machine.default ? "info" : "bad"} />
      {managed && state !== "absent" && <Log machine={machine} />}
    </section>
  );
}

function Controls({ machine }: { machine: Machine }) {
  const { name, state, problem, resizable } = machine;
  const { start, isPending: starting } = useStart(machine);
  const action = useMutation({ mutationFn: (run: typeof stopMachine) => run(machine), onError: announceFailure });
  const [resizing, setResizing] = useState(false);
  const busy = starting || action.isPending || state === "stopping";
  const [stop, remove, resize] = [
    () => void (busy || action.mutate(stopMachine)),
    () => void (busy || action.mutate(deleteMachine)),
    () => setResizing(true),
  ];
  // With a problem, its banner has the one action.
  const starts = (state === "absent" || state === "stopped") && !problem;
  // A start that failed may have left the VM on.
  const stops = state === "running" || state === "starting" || state === "broken";
  const resizes = resizable && state !== "starting" && state !== "stopping";
  const group = "Machines";
  useCommands([
    starts && { id: `machine.start.${name}`, title: `Start the machine ${name}`, group, keys: ["mod+."], run: start },
    stops && { id: `machine.stop.${name}`, title: `Stop the machine ${name}`, group, keys: ["mod+."], run: stop },
    resizes && { id: `machine.resize.${name}`, title: `Resize the machine ${name}`, group, run: resize },
    state !== "absent" && { id: `machine.delete.${name}`, title: `Delete the machine ${name}`, group, run: remove },
  ]);
  return (
    <>
      {resizes && (
        <Button icon={Scaling} onClick={resize}>
          Resize…
        </Button>
      )}
      {(starts || stops) && (
        <Button icon={starts ? Play : Square} aria-disabled={busy} onClick={starts ? start : stop}>
          {starts ? "Start" : "Stop"}
        </Button>
      )}
      {state !== "absent" && <IconButton icon={Trash2} label="Delete…" aria-disabled={busy} onClick={remove} />}
      {resizing && <ResizeDialog machine={machine} onClose={() => setResizing(false)} />}
    </>
  );
}
