import { useQuery } from "@tanstack/react-query";
import { Play, Server, Unplug } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { infoQuery, useOwns } from "../data/queries";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Waiting } from "../kit/Waiting";
import { isOff, type Machine, machinesQuery, useMachine, useStart } from "./data";
import { Log } from "./Log";
import { Starting, StartSteps, Trouble } from "./Progress";

/**
 * Holds back a view that reads from a machine. Opening the view starts the machine, but only that once,
 * or it would undo every stop and repeat every failed start.
 */
export function NeedsMachine({ name, children }: { name: string; children: ReactNode }) {
  const pending = [useQuery(machinesQuery).isPending, useQuery(infoQuery).isPending].includes(true);
  const machine = useMachine(name);
  const owns = useOwns();
  const { start, isPending } = useStart({ name });
  const opened = useRef(false);
  const due = !opened.current && owns && machine?.state === "stopped";
  useEffect(() => {
    if (!pending && !opened.current) {
      opened.current = true;
      due && start();
    }
  });
  if (pending) {
    return <Waiting>Listing machines</Waiting>;
  }
  // Of one that was deleted behind the manager's back, the view's own failure tells.
  if (!isOff(machine) || (machine.state === "absent" && !machine.problem)) {
    return children;
  }
  // The sandbox's banner has the cause and the action.
  if (machine.state === "unreachable") {
    return (
      <Empty icon={Unplug} title={`Waiting for the machine ${name}`}>
        The draft is there, and shows again once it answers.
      </Empty>
    );
  }
  if (machine.state === "starting") {
    return <Starting machine={machine} className="machine-alone" />;
  }
  if (due || isPending || machine.state === "stopping") {
    return <Waiting>{`${machine.state === "stopping" ? "Stopping" : "Starting"} the machine ${name}`}</Waiting>;
  }
  return machine.problem ? <Failed machine={machine} /> : <Stopped name={name} start={owns ? start : undefined} />;
}

function Failed({ machine }: { machine: Machine }) {
  return (
    <div className="scroll machine-scroll">
      <div className="section machine-alone">
        <StartSteps machine={machine} />
        <Trouble machine={machine} />
        <Log machine={machine} />
      </div>
    </div>
  );
}

function Stopped({ name, start }: { name: string; start?(): void }) {
  const action = start && (
    <Button variant="primary" icon={Play} onClick={start}>
      Start the machine
    </Button>
  );
  return (
    <Empty icon={Server} title={`The machine ${name} is stopped`} actions={action}>
      The draft is kept there, and shows again once it runs.
    </Empty>
  );
}
