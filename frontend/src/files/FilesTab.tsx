import { useMutation } from "@tanstack/react-query";
import { FolderClosed, Play } from "lucide-react";
import type { Sandbox } from "../data/queries";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Waiting } from "../kit/Waiting";
import { startSandbox } from "../sandboxes/actions";
import { Browser } from "./Browser";
import "./files.css";

export function FilesTab({ sandbox }: { sandbox: Sandbox }) {
  const starting = useMutation({ mutationFn: () => startSandbox(sandbox) });
  if (sandbox.state === "running") {
    return <Browser key={sandbox.id} sandbox={sandbox} />;
  }
  if (sandbox.state !== "stopped" || starting.isPending) {
    return <Waiting>{sandbox.state === "removing" ? "Removing the sandbox" : "Starting the sandbox"}</Waiting>;
  }
  const start = (
    <Button variant="primary" icon={Play} onClick={() => starting.mutate()}>
      Start
    </Button>
  );
  return (
    <Empty icon={FolderClosed} title="This sandbox is stopped" actions={start}>
      Start it to browse its files as it sees them.{sandbox.project && " Its changes can be reviewed without that."}
    </Empty>
  );
}
