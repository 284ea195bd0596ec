import { useQuery } from "@tanstack/react-query";
import { Network, Plus } from "lucide-react";
import { useOwns } from "../data/queries";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Fetching, Page } from "../shell/Page";
import { openAddMachine } from "./AddMachine";
import { Card } from "./Card";
import { machinesQuery } from "./data";
import { isSpare } from "./words";

export function MachinesPage() {
  const query = useQuery({ ...machinesQuery, staleTime: 0 });
  const { data: machines } = query;
  const owns = useOwns();
  const actions = owns && (
    <Button icon={Plus} variant="primary" onClick={() => openAddMachine()}>
      Add a machine
    </Button>
  );
  return (
    <Page title="Machines" actions={actions} className="machine-sheet">
      <Fetching query={query}>Listing machines</Fetching>
      {machines
        ?.filter(({ pool }) => !pool)
        .sort((a, b) => Number(isSpare(a)) - Number(isSpare(b)))
        .map((machine) => (
          <Card key={machine.name} machine={machine} pods={machines.filter(({ pool }) => pool === machine.name)} />
        ))}
      {owns && machines?.every(({ kind }) => kind === "local" || kind === "lima") && <NoneAdded />}
    </Page>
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
