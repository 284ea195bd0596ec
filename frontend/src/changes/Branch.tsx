import type { Schemas } from "@draftbox/sdk";
import { useState } from "react";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { ActionDialog } from "../kit/ActionDialog";
import { Button } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { Dialog } from "../kit/Dialog";
import { TextField } from "../kit/Field";
import { count } from "../kit/format";
import { Literal } from "../kit/Text";
import { useRequest } from "../kit/useRequest";
import { Names } from "../profiles/Lists";
import { Flagged } from "./Flagged";
import { relist } from "./source";

export function BranchDialog({ sandbox, onClose }: { sandbox: Sandbox; onClose(): void }) {
  const [form, setForm] = useState({ branch: `draftbox/${sandbox.name}`, sign: false, force: false });
  const request = useRequest(async () => {
    const asked = { params: { path: pathOf(sandbox) }, body: { ...form, branch: form.branch.trim() } };
    const made = await body(api().POST("/v1/sandboxes/{name}/branch", asked));
    void relist(sandbox.id);
    return made;
  });
  if (request.data) {
    return <Made made={request.data} onClose={onClose} />;
  }
  const option = (name: "sign" | "force", label: string) => (
    <label className="row">
      <input
        type="checkbox"
        checked={form[name]}
        onChange={({ target }) => setForm({ ...form, [name]: target.checked })}
      />
      {label}
    </label>
  );
  return (
    <ActionDialog
      title="Apply as a branch"
      action="Make the branch"
      doing="Fetching the commits"
      request={request}
      disabled={!form.branch.trim()}
      onSubmit={request.mutate}
      onClose={onClose}
    >
      <p>The draft's commits become a branch of your project. Your working tree stays as it is.</p>
      <TextField
        label="Branch"
        value={form.branch}
        onChange={({ target }) => setForm({ ...form, branch: target.value })}
      />
      {option("sign", "Sign the commits with my git settings")}
      {option("force", "Replace the branch even if it has other commits")}
    </ActionDialog>
  );
}

function Made({ made, onClose }: { made: Schemas["Branch"]; onClose(): void }) {
  const { branch, commits, push, leftovers, flags, replaced, elsewhere } = made;
  const title = (
    <>
      <Literal text={branch} /> has {count(commits, "commit")}
    </>
  );
  return (
    <Dialog title={title} onClose={onClose} actions={<Button onClick={onClose}>Done</Button>}>
      <p>To push it, run this in your project:</p>
      <CommandLine text={push} />
      {flags.length > 0 && (
        <>
          <p>Look at these first. They can act outside the sandbox:</p>
          <Flagged flags={flags} />
        </>
      )}
      {leftovers.length > 0 && (
        <div>
          <p className="warn">These changes are not committed, so the branch lacks them:</p>
          <Names names={leftovers} />
        </div>
      )}
      {elsewhere && <p className="warn">The draft has more commits: on other branches, in stashes or in submodules.</p>}
      {replaced && (
        <p className="soft wrap">
          The branch was at <code>{replaced}</code>, which is no longer in its history.
        </p>
      )}
    </Dialog>
  );
}
