import type { Schemas } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { type KeyboardEvent, type MouseEvent, useState } from "react";
import { acceptsFlags } from "../changes/actions";
import { fetchChanges, relist } from "../changes/source";
import { connected } from "../data/live";
import { useStore } from "../kit/store";
import { Exact, Literal } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { type Approval, refreshDecisions, type Scope, sendAnswer } from "./data";
import { useSteady } from "./useSteady";
import { reachOf, scopeLabels, scopes } from "./words";

/** A click leaves the keys where they were, which is often in the terminal that waits. */
export const keepFocus = (event: MouseEvent) => event.preventDefault();

/** Enter is the key that one presses without looking. Space still works. */
const ignoreEnter = (event: KeyboardEvent) => event.key === "Enter" && event.preventDefault();

/** A request to apply asks about flagged changes as the Changes tab does. Its id stands for one review and no other. */
async function isConfirmed({ kind, sandbox_id: id = "", review, paths }: Approval): Promise<boolean> {
  return kind !== "apply" || acceptsFlags((await fetchChanges(id, { review, path: paths })).changes);
}

async function send(approval: Approval, answer: Schemas["Answer"]): Promise<void> {
  if (answer.decision === "approve" && !(await isConfirmed(approval))) {
    return;
  }
  const { kind, sandbox, sandbox_id: id } = await sendAnswer(approval, answer);
  if (kind === "apply" && answer.decision === "approve" && id) {
    announce(`Applied the changes of ${sandbox}`);
    void relist(id);
  }
}

export function Answers({ approval }: { approval: Approval }) {
  const { state, kind, action, review, grants } = approval;
  const [reason, setReason] = useState("");
  const online = useStore(connected);
  const offered = scopes.filter((scope) => approval.scopes.includes(scope));
  const { ref, steady, onPointerDown, isMeant } = useSteady(JSON.stringify([state, action, review, grants, offered]));
  const { mutate, isPending } = useMutation({
    mutationFn: (answer: Schemas["Answer"]) => send(approval, answer),
    onError: announceFailure,
    onSettled: refreshDecisions,
  });
  const ready = steady && online && !isPending;
  const deny = () => mutate({ decision: "deny", reason: reason.trim() || undefined });
  const guarded = (run: () => void) => ({
    "aria-disabled": !ready,
    onMouseDown: keepFocus,
    onClick: (event: MouseEvent) => isMeant(event) && ready && run(),
  });
  return (
    <div className="answers" ref={ref} onPointerDown={onPointerDown}>
      {offered.map((scope) => (
        <button
          key={scope}
          type="button"
          className="button answer"
          onKeyDown={ignoreEnter}
          {...guarded(() => mutate({ decision: "approve", scope }))}
        >
          {kind === "apply" ? "Apply" : scopeLabels[scope]}{" "}
          <span className="soft">
            <Effect approval={approval} scope={scope} />
          </span>
        </button>
      ))}
      <div className="row">
        {state === "waiting" && (
          <input
            className="input"
            aria-label="Reason for denying"
            placeholder="A reason, which the agent reads"
            maxLength={1000}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
            onKeyDown={({ key, nativeEvent }) => key === "Enter" && !nativeEvent.isComposing && ready && deny()}
          />
        )}
        <button type="button" className="button danger" {...guarded(deny)}>
          Deny
        </button>
      </div>
    </div>
  );
}

function Effect({ approval, scope }: { approval: Approval; scope: Scope }) {
  if (scope === "once") {
    const effect = approval.state === "missed" ? "Lets the next try through, with no grant" : "Makes no grant";
    return approval.kind === "apply" ? "Writes the changes as they were when it asked" : effect;
  }
  return (
    <>
      {approval.grants.map((grant, i) => (
        <code key={grant}>
          {i > 0 && ", "}
          <Exact text={grant} />
        </code>
      ))}{" "}
      <Literal text={reachOf(scope, approval)} />
    </>
  );
}
