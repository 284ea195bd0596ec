import { useVirtualizer } from "@tanstack/react-virtual";
import { Bot, Folder, FolderX, Plus } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { openNewAgent } from "../agent/NewAgent";
import { useCommands } from "../commands/registry";
import { openNewSandbox } from "../create/NewSandbox";
import type { Sandbox } from "../data/queries";
import { IconButton } from "../kit/Button";
import { visible } from "../kit/format";
import { baseName } from "../kit/hostPaths";
import { Literal } from "../kit/Text";
import { navigate, sandboxRoute } from "../routes";
import { Row } from "./Row";

/** A project's path, followed by its sandboxes, newest first. */
type Line = string | Sandbox;

function linesOf(sandboxes: Sandbox[], filter: string): Line[] {
  const byProject = new Map<string, Sandbox[]>();
  for (const sandbox of sandboxes.toReversed()) {
    if (`${sandbox.name} ${sandbox.project}`.toLowerCase().includes(filter.trim().toLowerCase())) {
      byProject
        .set(sandbox.project, byProject.get(sandbox.project) ?? [])
        .get(sandbox.project)
        ?.push(sandbox);
    }
  }
  const order = (a: string, b: string) =>
    Number(!a) - Number(!b) || baseName(a).localeCompare(baseName(b)) || a.localeCompare(b);
  return [...byProject].sort(([a], [b]) => order(a, b)).flatMap(([project, members]) => [project, ...members]);
}

export function List({ sandboxes, chosen }: { sandboxes: Sandbox[]; chosen: Sandbox | undefined }) {
  const [filter, setFilter] = useState("");
  const [scroller, field] = [useRef<HTMLDivElement>(null), useRef<HTMLInputElement>(null)];
  const lines = linesOf(sandboxes, filter);
  const keys = lines.map((line) => (typeof line === "string" ? `project ${line}` : line.id));
  const list = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    getItemKey: (i) => keys[i] ?? i,
    estimateSize: (i) => (typeof lines[i] === "string" ? 34 : 50),
    overscan: 6,
    paddingEnd: 8,
  });
  const at = keys.indexOf(chosen?.id ?? "");
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new choice moves the list
  useEffect(() => void (at >= 0 && list.scrollToIndex(at)), [chosen?.id]);

  const open = (line: Line | undefined) => typeof line === "object" && navigate(sandboxRoute(line.name));
  const isSandbox = (line: Line) => typeof line === "object";
  const group = "Go to";
  useCommands([
    {
      id: "list.next",
      title: "Next sandbox",
      group,
      keys: ["j", "mod+]"],
      run: () => open(lines.slice(at + 1).find(isSandbox)),
    },
    {
      id: "list.previous",
      title: "Previous sandbox",
      group,
      keys: ["k", "mod+["],
      run: () => open(lines.slice(0, Math.max(at, 0)).findLast(isSandbox)),
    },
    { id: "list.filter", title: "Filter sandboxes", group, keys: ["/"], run: () => field.current?.select() },
  ]);

  return (
    <nav className="list-pane" aria-label="Sandboxes">
      <div className="title-bar">
        <input
          ref={field}
          className="input list-filter"
          type="search"
          aria-label="Filter sandboxes"
          placeholder="Filter sandboxes"
          spellCheck={false}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={({ key }) => key === "Enter" && open(lines.find(isSandbox))}
        />
        <IconButton icon={Bot} label="New agent" variant="plain" onClick={() => openNewAgent(chosen?.project)} />
        <IconButton icon={Plus} label="New sandbox" variant="plain" onClick={() => openNewSandbox(chosen?.project)} />
      </div>
      <div className="scroll" ref={scroller}>
        {lines.length === 0 && <p className="list-heading">No sandbox matches.</p>}
        <div style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start, size }) => {
            const line = lines[index] ?? "";
            return (
              <div key={key} className="list-line" style={{ top: start, height: size }}>
                {typeof line === "string" ? (
                  <Heading project={line} />
                ) : (
                  <Row sandbox={line} chosen={line.id === chosen?.id} />
                )}
              </div>
            );
          })}
        </div>
      </div>
    </nav>
  );
}

function Heading({ project }: { project: string }) {
  return (
    <h2 className="list-heading" title={visible(project)}>
      {project ? <Folder aria-hidden /> : <FolderX aria-hidden />}
      <span className="clip">{project ? <Literal text={baseName(project)} /> : "No project"}</span>
    </h2>
  );
}
