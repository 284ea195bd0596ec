import { useQuery } from "@tanstack/react-query";
import { Activity, Play } from "lucide-react";
import { useMemo, useState } from "react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Segmented } from "../kit/Field";
import { formatTime } from "../kit/format";
import { createChoice, useStore } from "../kit/store";
import { Waiting } from "../kit/Waiting";
import { startSandbox } from "../sandboxes/actions";
import { Graph } from "./Graph";
import { Processes } from "./Processes";
import { inWindow, measures, momentAt } from "./series";
import "./resources.css";

const windowChoice = createChoice("resources.minutes", ["1", "5"]);

export function ResourcesTab({ sandbox }: { sandbox: Sandbox }) {
  if (sandbox.state === "running") {
    return <Running sandbox={sandbox} />;
  }
  if (sandbox.state !== "stopped") {
    return <Waiting>{sandbox.state === "creating" ? "Starting the sandbox" : "Removing the sandbox"}</Waiting>;
  }
  const start = (
    <Button variant="primary" icon={Play} onClick={() => startSandbox(sandbox)}>
      Start
    </Button>
  );
  return (
    <Empty icon={Activity} title="This sandbox is stopped" actions={start}>
      It uses no CPU or memory, and its draft is kept. Start it to watch what it uses against its limits.
    </Empty>
  );
}

function Running({ sandbox }: { sandbox: Sandbox }) {
  const minutes = useStore(windowChoice);
  const online = useStore(connected);
  const [pointed, setPointed] = useState<number | null>(null);
  // Its key is its own, since a storm of events would otherwise quicken the graphs' pace.
  const { data, error, refetch } = useQuery({
    queryKey: ["samples", sandbox.id],
    queryFn: () => body(api().GET("/v1/sandboxes/{name}/samples", { params: { path: pathOf(sandbox) } })),
    // With nothing to show, each new try would make the failure blink.
    refetchInterval: ({ state }) => state.data !== undefined && 1000,
    gcTime: 0,
  });
  const seconds = Number(minutes) * 60;
  const moments = useMemo(() => (data ? inWindow(data, seconds) : []), [data, seconds]);
  useCommands([
    {
      id: "resources.window",
      title: minutes === "1" ? "Show the last 5 minutes" : "Show the last minute",
      group: "Resources",
      keys: ["w"],
      run: () => windowChoice.set(minutes === "1" ? "5" : "1"),
    },
  ]);

  const problem = error && online && <Problem flush error={error} retry={refetch} />;
  if (!data) {
    return problem || <Waiting>Measuring</Waiting>;
  }
  const moment = pointed === null ? undefined : momentAt(moments, pointed);
  let status = error ? `Last measured at ${formatTime(data.now)}` : "Measured only while somebody looks.";
  if (pointed !== null) {
    status = moment ? `At ${formatTime(moment.time)}` : "Nothing was measured then.";
  }
  return (
    <>
      <div className="toolbar">
        <p className="grow clip soft">{status}</p>
        <Segmented
          label="Time shown"
          value={minutes}
          onChange={windowChoice.set}
          options={[
            { value: "1", label: "1 min" },
            { value: "5", label: "5 min" },
          ]}
        />
      </div>
      {problem}
      <div className="scroll resources">
        <div className="resources-graphs">
          {measures.map((measure) => (
            <Graph
              key={measure.name}
              measure={measure}
              moments={moments}
              limit={measure.limit(data.limits)}
              seconds={seconds}
              pointed={pointed}
              onPoint={setPointed}
            />
          ))}
        </div>
        <Processes sandbox={sandbox} quiet={!online || Boolean(error)} />
      </div>
    </>
  );
}
