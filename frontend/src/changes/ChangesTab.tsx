import { useQuery } from "@tanstack/react-query";
import { FileDiff, FolderX } from "lucide-react";
import { runCommand } from "../commands/registry";
import { connected } from "../data/live";
import type { Sandbox } from "../data/queries";
import { Banner, explain, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { useStore } from "../kit/store";
import { Prose } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { navigate, sandboxRoute } from "../routes";
import { useActions } from "./actions";
import { LeftOut } from "./LeftOut";
import { changesQuery } from "./list";
import { Review } from "./Review";
import "./changes.css";

export function ChangesTab({ sandbox }: { sandbox: Sandbox }) {
  if (sandbox.project) {
    return <Draft key={sandbox.id} sandbox={sandbox} />;
  }
  const browse = <Button onClick={() => navigate(sandboxRoute(sandbox.name, "files"))}>Browse its files</Button>;
  return (
    <Empty icon={FolderX} title="This sandbox has no project" actions={browse}>
      There is nothing to compare its files with, or to apply them to. They go when it is removed.
    </Empty>
  );
}

function Draft({ sandbox }: { sandbox: Sandbox }) {
  const { data: list, error, refetch } = useQuery(changesQuery(sandbox));
  const { actions, doing, refusal, dismiss } = useActions(sandbox, list?.changes ?? []);
  const failed = useStore(connected) && error;
  const { cause, hint } = explain(refusal);
  return (
    <>
      {failed && <Problem flush error={error} retry={refetch} />}
      {refusal && (
        <Banner flush tone="bad" title={<Prose text={cause} />} action={<Button onClick={dismiss}>Dismiss</Button>}>
          <Prose text={hint} />
        </Banner>
      )}
      {!list && !failed && <Waiting>Comparing the draft with the project</Waiting>}
      {list?.changes.length === 0 && (
        <Empty
          icon={FileDiff}
          title="No changes"
          actions={<Button onClick={() => runCommand("terminal.new")}>Open a terminal</Button>}
        >
          {sandbox.read_only
            ? "This sandbox's profile makes its draft read-only."
            : "What the sandbox writes shows up here. Nothing reaches your project until you apply it."}
        </Empty>
      )}
      {list && list.changes.length > 0 && (
        <Review sandbox={sandbox} listed={list.changes} actions={actions} doing={doing} />
      )}
      {list && <LeftOut sandbox={sandbox.name} list={list} />}
    </>
  );
}
