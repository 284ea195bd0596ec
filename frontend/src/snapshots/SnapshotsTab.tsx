import "./snapshots.css";
import { History } from "lucide-react";
import { openNewSandbox } from "../create/NewSandbox";
import { canSnapshot, type Sandbox } from "../data/queries";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { useRoute } from "../routes";
import { CompareSnapshots } from "./CompareSnapshots";
import { SideBySide } from "./SideBySide";
import { Timeline } from "./Timeline";

export function SnapshotsTab({ sandbox }: { sandbox: Sandbox }) {
  const { query } = useRoute();
  const [other, from] = [query.get("with"), query.get("from")];
  if (other) {
    return <SideBySide key={other} sandbox={sandbox} name={other} />;
  }
  if (!canSnapshot(sandbox)) {
    const another = <Button onClick={() => openNewSandbox(sandbox.project)}>New sandbox with a frozen base</Button>;
    return (
      <Empty icon={History} title="A live base has no snapshots" actions={another}>
        This draft lies straight on your project and keeps none of its old content, so there is no moment to go back to.
        Snapshots, forks and sync need a frozen base.
      </Empty>
    );
  }
  return from ? (
    <CompareSnapshots sandbox={sandbox} from={from} to={query.get("to") ?? ""} />
  ) : (
    <Timeline sandbox={sandbox} />
  );
}
