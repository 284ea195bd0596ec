import "./terminal.css";
import { useQuery } from "@tanstack/react-query";
import { Tabs } from "radix-ui";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { connected } from "../data/live";
import { infoQuery, type Sandbox } from "../data/queries";
import { Problem } from "../kit/Banner";
import { useStore } from "../kit/store";
import { Waiting } from "../kit/Waiting";
import { holderOf, isOff, machinesQuery, useMachine } from "../machines/data";
import { navigate, parseRoute, sandboxRoute, useRoute } from "../routes";
import { type Desk, deskOf } from "./desk";
import { keepOnly, tabOf } from "./layout";
import { useLiveRuns } from "./live";
import { NoTerminal } from "./NoTerminal";
import { screenOf } from "./pool";
import { Splits } from "./Splits";
import { TabBar, tabValue } from "./TabBar";

let pageIsNew = true;

export function TerminalsTab({ sandbox, active }: { sandbox: Sandbox; active: boolean }) {
  const desk = deskOf(sandbox.id);
  const { data: info, isPending } = useQuery(infoQuery);
  // Coming here takes the keys. Stepping through the list of sandboxes does not, or the next step would be typed.
  const stepped = useRef(active && !pageIsNew);
  useEffect(() => {
    if (active && !stepped.current) {
      desk.focus();
    }
    pageIsNew = stepped.current = false;
    return () => desk.wantsKeys.set("");
  }, [desk, active]);
  const tidied = useTidied(sandbox, desk, active);
  return active && !isPending && tidied ? (
    <Terminals sandbox={sandbox} desk={desk} readOnly={info?.role === "viewer"} />
  ) : null;
}

/** On a machine that is off every run has ended. Replaying one would boot it, so only the loaded terminals stay. */
function useTidied(sandbox: Sandbox, desk: Desk, active: boolean): boolean {
  const known = !useQuery(machinesQuery).isPending;
  const off = isOff(useMachine(holderOf(sandbox))) && sandbox.state !== "running";
  const [tidied, setTidied] = useState(false);
  useLayoutEffect(() => {
    if (active && known && off && !tidied) {
      desk.change((layout) => keepOnly(layout, ({ run }) => Boolean(screenOf(run))));
    }
    setTidied(active && known);
  }, [desk, active, known, off, tidied]);
  return tidied;
}

function Terminals({ sandbox, desk, readOnly }: { sandbox: Sandbox; desk: Desk; readOnly: boolean }) {
  const layout = useStore(desk.layout);
  const starting = useStore(desk.starting) > 0;
  const failure = useStore(desk.failure);
  const online = useStore(connected);
  const { lasting, error, refetch } = useLiveRuns(sandbox, desk);
  useRequests(sandbox.name, desk, readOnly);
  useEffect(() => () => desk.failure.set(undefined), [desk]);

  const tab = tabOf(layout);
  const others = lasting?.filter(({ id }) => !tabOf(layout, id)) ?? [];
  // While the manager is away, the window's own banner says so.
  const problem =
    online &&
    (failure ? (
      <Problem flush error={failure} retry={() => desk.newShell()} />
    ) : (
      error && <Problem flush error={error} retry={refetch} />
    ));
  if (!tab) {
    return (
      <>
        {problem}
        {starting ? (
          <Waiting>{sandbox.state === "running" ? "Starting a shell" : "Starting the sandbox"}</Waiting>
        ) : lasting || error || failure ? (
          <NoTerminal sandbox={sandbox} desk={desk} runs={others} readOnly={readOnly} />
        ) : (
          <Waiting>Looking for runs</Waiting>
        )}
      </>
    );
  }
  return (
    <Tabs.Root className="pane" value={tabValue(tab)} onValueChange={(run) => desk.select(run)}>
      <TabBar desk={desk} others={others} readOnly={readOnly} />
      {problem}
      <Tabs.Content className="pane" value={tabValue(tab)} tabIndex={-1}>
        <Splits desk={desk} part={tab} readOnly={readOnly} />
      </Tabs.Content>
    </Tabs.Root>
  );
}

/** Acts on `?new=1` and `?run=ID`, and takes them out of the route, so that a reload does not repeat them. */
function useRequests(name: string, desk: Desk, readOnly: boolean): void {
  const route = useRoute();
  useEffect(() => {
    const { query } = parseRoute(location.hash);
    const run = query.get("run");
    if (route.query.toString() !== query.toString() || (!run && !query.has("new"))) {
      return;
    }
    navigate(sandboxRoute(name, "terminals"), { replace: true });
    if (run) {
      void desk.watch(run);
    } else if (!readOnly) {
      void desk.newShell();
    }
  }, [route, name, desk, readOnly]);
}
