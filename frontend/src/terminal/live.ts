import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Sandbox } from "../data/queries";
import { useStore } from "../kit/store";
import { liveRuns } from "../sandboxes/runs";
import { type Desk, paneFor } from "./desk";
import { reconcile } from "./layout";
import type { Run } from "./screen";

/** Most commands end sooner than this, in milliseconds, and would only make the screen flicker. */
const settled = 1000;

/** The live runs that have lasted, oldest first. Each with a terminal is given a tab. */
export function useLiveRuns(sandbox: Sandbox, desk: Desk) {
  const query = useQuery({
    queryKey: ["sandbox", sandbox.id, "live-runs"],
    queryFn: async () => {
      const asked = Date.now();
      return { asked, runs: await liveRuns(sandbox) };
    },
    refetchInterval: ({ state: { data } }) => (data?.runs.some((run) => young(run, data.asked)) ? settled / 2 : false),
  });
  const { data, isFetchedAfterMount } = query;
  const starting = useStore(desk.starting) > 0;
  const ending = useStore(desk.ending);
  const [lasting, setLasting] = useState<Run[]>();
  useEffect(() => {
    // A shell that is being started here would be taken for another's.
    if (data && isFetchedAfterMount && !starting) {
      const runs = data.runs.filter((run) => !young(run, data.asked) && !ending.includes(run.id)).toReversed();
      const found = runs.filter(({ tty }) => tty).map((run) => paneFor(run, "found"));
      desk.change((layout) =>
        reconcile(
          layout,
          data.runs.map(({ id }) => id),
          found,
        ),
      );
      setLasting(runs);
    }
  }, [desk, data, isFetchedAfterMount, starting, ending]);
  return { lasting, error: query.error, refetch: query.refetch };
}

/** A start that lies far ahead is by another computer's clock. */
function young(run: Run, now: number): boolean {
  return Math.abs(now - Date.parse(run.started_at)) < settled;
}
