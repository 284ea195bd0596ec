import { Group, Panel, Separator } from "react-resizable-panels";
import type { Desk } from "./desk";
import { type Part, setShare } from "./layout";
import { RunPane } from "./RunPane";

interface SplitsProps {
  desk: Desk;
  part: Part;
  readOnly: boolean;
  nested?: boolean;
}

export function Splits({ part, nested = false, ...shared }: SplitsProps) {
  if ("run" in part) {
    return <RunPane key={part.run} pane={part} split={nested} {...shared} />;
  }
  const { id, direction, share, parts } = part;
  const [first, second] = [`${id}-first`, `${id}-second`];
  return (
    <Group
      key={id}
      orientation={direction === "right" ? "horizontal" : "vertical"}
      defaultLayout={{ [first]: share, [second]: 100 - share }}
      onLayoutChanged={(shares) => shared.desk.change((layout) => setShare(layout, id, shares[first] ?? share))}
    >
      <Panel id={first} className="terminal-part" minSize="10%">
        <Splits nested part={parts[0]} {...shared} />
      </Panel>
      <Separator className="terminal-divider" aria-label="Resize the terminals" />
      <Panel id={second} className="terminal-part" minSize="10%">
        <Splits nested part={parts[1]} {...shared} />
      </Panel>
    </Group>
  );
}
