import { useQuery } from "@tanstack/react-query";
import { Box, Laptop, Network, Server } from "lucide-react";
import { useState } from "react";
import { connected } from "../data/live";
import { sandboxesQuery, useOwns } from "../data/queries";
import { Warnings } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Fact } from "../kit/Fact";
import { count } from "../kit/format";
import { useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import { sandboxRoute } from "../routes";
import { Controls } from "./Controls";
import type { Machine } from "./data";
import { Log } from "./Log";
import { StartSteps, Trouble } from "./Progress";
import {
  isPool,
  isSpare,
  kindInWords,
  podsInWords,
  sandboxesInWords,
  sizeInWords,
  stateInWords,
  withoutEchoes,
} from "./words";

const icons = { local: Laptop, lima: Server, ssh: Server, kube: Network, unknown: Server };
const tones: Partial<Record<Machine["state"], string>> = { running: "ok", broken: "bad", unreachable: "warn" };

function State({ machine }: { machine: Machine }) {
  const online = useStore(connected);
  return (
    <span className="row soft grow machine-state" role="status">
      <span className={`dot ${(online && tones[machine.state]) || ""}`} />
      {stateInWords(machine)}
    </span>
  );
}

export function Card(props: { machine: Machine; pods: Machine[] }) {
  const [machine, pods] = withoutEchoes(props.machine, props.pods);
  const { name, kind, state, managed, arch, where, kube } = machine;
  const Icon = icons[kind];
  const size = sizeInWords(machine).join(" · ");
  const unmade = kind === "lima" && state === "absent";
  // A VM that nobody has asked for is no fault.
  const spare = isSpare(machine);
  const owns = useOwns();
  return (
    <section className="card stack machine-card" aria-label={name}>
      <header className="row">
        <Icon aria-hidden className="soft" />
        <h2 className="clip">{name}</h2>
        {machine.default && <span className="badge">Default</span>}
        <State machine={machine} />
        {owns && managed && <Controls machine={machine} />}
      </header>
      <dl className="facts">
        <Fact name="Kind">{[kindInWords(machine), arch].filter(Boolean).join(" · ")}</Fact>
        <Fact name="Where">{where && <Literal text={where} />}</Fact>
        <Fact name="Image">{kube?.image && <Literal text={kube.image} />}</Fact>
        <Fact name="Pods">{kube && <Literal text={podsInWords(kube)} />}</Fact>
        <Fact name={isPool(machine) ? "Each pod" : unmade ? "Would have" : "Resources"}>{size}</Fact>
        <Fact name="Sandboxes">{!unmade && sandboxesInWords(machine)}</Fact>
      </dl>
      {spare && (
        <p className="soft">A VM is a second wall around code that you do not trust. It is made at its first use.</p>
      )}
      {(state === "starting" || state === "broken") && <StartSteps machine={machine} />}
      <Trouble machine={machine} tone={spare ? "info" : "bad"} />
      <Warnings warnings={machine.warnings} />
      {isPool(machine) && <Pods pool={machine} pods={pods} />}
      {managed && !unmade && pods.length === 0 && <Log machine={machine} />}
    </section>
  );
}

const firstPods = 10;

function Pods({ pool, pods }: { pool: Machine; pods: Machine[] }) {
  const [all, setAll] = useState(false);
  if (pods.length === 0) {
    return <p className="soft">It asks for a pod when a sandbox needs one, and lets empty ones go.</p>;
  }
  // One that is pending or in trouble is never folded away.
  const shown = pods.filter(({ state }, i) => all || i < firstPods || (state !== "running" && state !== "stopped"));
  return (
    <div className="machine-pods">
      <ul aria-label={`Pods of ${pool.name}`}>
        {shown.map((pod) => (
          <Pod key={pod.name} pod={pod} />
        ))}
      </ul>
      {shown.length < pods.length && (
        <Button variant="quiet" onClick={() => setAll(true)}>
          Show {count(pods.length - shown.length, "more pod")}
        </Button>
      )}
    </div>
  );
}

function Pod({ pod }: { pod: Machine }) {
  const { name, state, where } = pod;
  const held = useQuery(sandboxesQuery).data?.filter(({ member }) => member === name) ?? [];
  const owns = useOwns();
  return (
    <li className="section" aria-label={name}>
      <div>
        <div className="row">
          <Box aria-hidden className="soft" />
          <h3 className="clip">{name}</h3>
          <State machine={pod} />
          {owns && <Controls machine={pod} />}
        </div>
        <p className="soft wrap machine-pod-facts">
          <Literal text={[where, ...sizeInWords(pod)].filter(Boolean).join(" · ")} />
        </p>
        <p className="machine-pod-facts machine-held">
          {held.map(({ id, name }) => (
            <a key={id} href={`#${sandboxRoute(name)}`}>
              {name}
            </a>
          ))}
        </p>
      </div>
      {(state === "starting" || state === "broken") && <StartSteps machine={pod} />}
      <Trouble machine={pod} />
      <Warnings warnings={pod.warnings} />
      <Log machine={pod} />
    </li>
  );
}
