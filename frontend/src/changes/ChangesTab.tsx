import { useQuery } from "@tanstack/react-query";
import { Ellipsis, FileDiff, FolderX, GitBranch, Undo2 } from "lucide-react";
import { useState } from "react";
import { AskedChanges } from "../approvals/AskedChanges";
import { runCommand, useCommands } from "../commands/registry";
import { connected } from "../data/live";
import type { Sandbox } from "../data/queries";
import { Banner, explain, Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Menu, MenuItem } from "../kit/Menu";
import { useStore } from "../kit/store";
import { Prose } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { navigate, sandboxRoute, useRoute } from "../routes";
import { useActions } from "./actions";
import { BranchDialog } from "./Branch";
import { command } from "./browse";
import { LeftOut } from "./LeftOut";
import { reviewQuery } from "./pin";
import { Review } from "./Review";

export function ChangesTab({ sandbox }: { sandbox: Sandbox }) {
  const approval = useRoute().query.get("approval");
  if (approval) {
    return <AskedChanges sandbox={sandbox} approval={approval} />;
  }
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
  const { data: list, error, refetch } = useQuery(reviewQuery(sandbox));
  const { actions, doing, refusal, dismiss } = useActions(sandbox, list);
  const [branching, setBranching] = useState(false);
  const branch = () => setBranching(true);
  const [canUndo, hasCommits] = [Boolean(list?.can_undo) && !doing, Boolean(list?.summary.commits)];
  useCommands([
    canUndo && command("undo", "Undo the last apply", "U", actions.undo),
    hasCommits && command("branch", "Apply as a branch", "B", branch),
  ]);

  const failed = useStore(connected) && error;
  const { cause, hint } = explain(refusal);
  const banner = failed ? (
    <Problem flush error={error} retry={refetch} />
  ) : (
    refusal && (
      <Banner flush tone="bad" title={<Prose text={cause} />} action={<Button onClick={dismiss}>Dismiss</Button>}>
        <Prose text={hint} />
      </Banner>
    )
  );
  const menu = (
    <Menu trigger={<IconButton icon={Ellipsis} label="More ways to apply" />}>
      <MenuItem icon={Undo2} disabled={!canUndo} onSelect={actions.undo}>
        Undo the last apply
      </MenuItem>
      <MenuItem icon={GitBranch} disabled={!hasCommits} onSelect={branch}>
        Apply as a branch…
      </MenuItem>
    </Menu>
  );
  const ways = (
    <>
      <Button onClick={() => runCommand("terminal.new")}>Open a terminal</Button>
      {hasCommits && <Button onClick={branch}>Apply as a branch…</Button>}
      {canUndo && <Button onClick={actions.undo}>Undo the last apply</Button>}
    </>
  );
  return (
    <>
      {list?.changes.length ? <Review {...{ sandbox, list, actions, doing, banner, menu }} /> : banner}
      {!list && !failed && <Waiting>Comparing the draft with the project</Waiting>}
      {list?.changes.length === 0 && (
        <Empty icon={FileDiff} title="No changes" actions={ways}>
          {sandbox.read_only
            ? "This sandbox's profile makes its draft read-only."
            : "What the sandbox writes shows up here. Nothing reaches your project until you apply it."}
        </Empty>
      )}
      {list && <LeftOut list={list} onBranch={branch} />}
      {branching && <BranchDialog sandbox={sandbox} onClose={() => setBranching(false)} />}
    </>
  );
}
