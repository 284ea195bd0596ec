import { useQuery } from "@tanstack/react-query";
import { Network, Plus } from "lucide-react";
import { connected } from "../data/live";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { useStore } from "../kit/store";
import { Waiting } from "../kit/Waiting";
import { openAddMachine } from "./AddMachine";
import { Card } from "./Card";
import { machinesQuery, useOwns } from "./data";
import { isSpare } from "./words";

export function MachinesPage() {
  const { data: machines, error, refetch } = useQuery({ ...machinesQuery, staleTime: 0 });
  const failed = useStore(connected) && error;
  const owns = useOwns();
  return (
    <div className="pane">
      <header className="title-bar">
        <h1 className="grow">Machines</h1>
        {owns && (
          <Button icon={Plus} variant="primary" onClick={() => openAddMachine()}>
            Add a machine
          </Button>
        )}
      </header>
      <div className="scroll">
        <div className="sheet machine-sheet">
          {failed && <Problem error={error} retry={refetch} />}
          {!machines && !error && <Waiting>Listing machines</Waiting>}
          {machines
            ?.filter(({ pool }) => !pool)
            .sort((a, b) => Number(isSpare(a)) - Number(isSpare(b)))
            .map((machine) => (
              <Card key={machine.name} machine={machine} pods={machines.filter(({ pool }) => pool === machine.name)} />
            ))}
          {owns && machines?.every(({ kind }) => kind === "local" || kind === "lima") && <NoneAdded />}
        </div>
      </div>
    </div>
  );
}

function NoneAdded() {
  const actions = (
    <>
      <Button onClick={() => openAddMachine("ssh")}>Add an SSH host</Button>
      <Button onClick={() => openAddMachine("kube")}>Add a cluster</Button>
    </>
  );
  return (
    <div className="card">
      <Empty icon={Network} title="Room for more agents" actions={actions}>
        Sandboxes can run on a server that you reach with ssh, or in pods of a Kubernetes cluster. Your projects, keys
        and approvals stay on this computer.
      </Empty>
    </div>
  );
}
