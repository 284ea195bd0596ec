import { useMutation } from "@tanstack/react-query";
import { Play, Scaling, Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { Button, IconButton } from "../kit/Button";
import { announceFailure } from "../kit/toast";
import { deleteMachine, stopMachine } from "./actions";
import { type Machine, useStart } from "./data";
import { ResizeDialog } from "./Resize";
import { isPool, removalOf } from "./words";

export function Controls({ machine }: { machine: Machine }) {
  const { name, kind, state, problem, resizable, pool } = machine;
  const { start, isPending: starting } = useStart(machine);
  const action = useMutation({ mutationFn: (run: typeof stopMachine) => run(machine), onError: announceFailure });
  const [resizing, setResizing] = useState(false);
  const busy = starting || action.isPending || state === "stopping";
  const [stop, remove, resize] = [
    () => void (busy || action.mutate(stopMachine)),
    () => void (busy || action.mutate(deleteMachine)),
    () => setResizing(true),
  ];
  const idle = isPool(machine) && !machine.members?.length;
  // With a problem, its banner has the one action.
  const gone = state === "absent" && pool;
  const starts = (state === "absent" || state === "stopped") && !problem && !idle && !gone;
  // A start that failed may have left it on.
  const stops = ["running", "starting", "broken", "unreachable"].includes(state) && !idle;
  const resizes = resizable && state !== "starting" && state !== "stopping";
  const removes = state !== "absent" || kind !== "lima";
  const { verb } = removalOf(machine);
  const group = "Machines";
  // There is only one VM, so only there can a key tell which is meant.
  const keys = kind === "lima" ? ["mod+."] : undefined;
  const offered = [
    starts && { id: `machine.start.${name}`, title: `Start the machine ${name}`, group, keys, run: start },
    stops && { id: `machine.stop.${name}`, title: `Stop the machine ${name}`, group, keys, run: stop },
    resizes && { id: `machine.resize.${name}`, title: `Resize the machine ${name}`, group, run: resize },
    removes && { id: `machine.delete.${name}`, title: `${verb} the machine ${name}`, group, run: remove },
  ];
  useCommands(pool ? [] : offered);
  return (
    <>
      {resizes && (
        <Button icon={Scaling} onClick={resize}>
          Resize…
        </Button>
      )}
      {(starts || stops) && (
        <Button
          variant={pool ? "quiet" : "plain"}
          icon={starts ? Play : Square}
          aria-disabled={busy}
          onClick={starts ? start : stop}
        >
          {starts ? "Start" : "Stop"}
        </Button>
      )}
      {removes && <IconButton icon={Trash2} label={`${verb}…`} aria-disabled={busy} onClick={remove} />}
      {resizing && <ResizeDialog machine={machine} onClose={() => setResizing(false)} />}
    </>
  );
}
