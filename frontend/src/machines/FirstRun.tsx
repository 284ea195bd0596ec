import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useOwns } from "../data/queries";
import { Button } from "../kit/Button";
import { Waiting } from "../kit/Waiting";
import { type Machine, machinesQuery, useMachine, useStart } from "./data";
import { Log } from "./Log";
import { StartSteps, Trouble } from "./Progress";
import { sizeInWords } from "./words";

/** Stands before the first screen until the VM has been made, where that is the default machine. */
export function FirstRun({ children }: { children: ReactNode }) {
  const { isPending } = useQuery(machinesQuery);
  const machine = useMachine();
  const [preparing, setPreparing] = useState<boolean>();
  if (machine?.kind !== "lima") {
    return isPending ? <Waiting>Listing machines</Waiting> : children;
  }
  const { state, sandboxes } = machine;
  // A start that the first screen itself has caused shows there, in place.
  const unready = (state === "starting" || state === "broken") && (preparing ?? sandboxes === 0);
  const prepares = state === "absent" || unready;
  if (prepares !== preparing) {
    setPreparing(prepares);
  }
  return prepares ? <Prepare machine={machine} /> : children;
}

const titles: Partial<Record<Machine["state"], string>> = {
  starting: "Preparing the VM",
  broken: "The VM is not ready yet",
};

function Prepare({ machine }: { machine: Machine }) {
  const { start, isPending } = useStart(machine);
  const owns = useOwns();
  const { state, problem, steps } = machine;
  const size = sizeInWords(machine).join(" · ");
  return (
    <div className="scroll create-welcome machine-first">
      <div>
        <header className="section">
          <img src="/icon.svg" alt="" width={52} height={52} />
          <h1>{titles[state] ?? "Welcome to Draftbox"}</h1>
          <p className="soft create-pitch">
            Sandboxes need Linux, so Draftbox prepares one small VM, which starts when you need it and stops when idle.
          </p>
        </header>
        {state === "absent" && !problem && (
          <div className="section">
            {owns ? (
              <div className="row create-ways">
                <Button variant="primary" autoFocus aria-disabled={isPending} onClick={start}>
                  Prepare the VM
                </Button>
                <span className="soft">{size}</span>
              </div>
            ) : (
              <p>Only an owner can prepare it.</p>
            )}
            <p className="soft">It downloads a Linux image and its tools, once. That takes a few minutes.</p>
          </div>
        )}
        {state !== "absent" && steps.length > 0 && (
          <div className="card machine-steps">
            <StartSteps machine={machine} />
          </div>
        )}
        <Trouble machine={machine} />
        {state !== "absent" && <Log machine={machine} />}
      </div>
    </div>
  );
}
