import { ArrowUp, ChevronsUpDown, History, ListFilter } from "lucide-react";
import { useCallback, useEffect, useRef, useState } from "react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import type { Sandbox } from "../data/queries";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { Empty } from "../kit/Empty";
import { Segmented } from "../kit/Field";
import { count } from "../kit/format";
import { useStore } from "../kit/store";
import { Waiting } from "../kit/Waiting";
import { sandboxRoute } from "../routes";
import { EventRow } from "./EventRow";
import { type Entry, type Filter, filters, fold, isLive, keyOf, sectionsOf } from "./entries";
import { Line } from "./Line";
import { makerOf } from "./makers";
import { RunRow } from "./RunRow";
import { useTimeline } from "./timeline";
import "./activity.css";

const filterNames = Object.keys(filters) as Filter[];

/** True from a move of the pointer until it has rested a while, so that a row waits for its click. */
function useAiming(): [boolean, () => void] {
  const [aiming, setAiming] = useState(false);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const moved = () => {
    setAiming(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setAiming(false), 1500);
  };
  return [aiming, moved];
}

export function ActivityTab({ sandbox }: { sandbox: Sandbox }) {
  const online = useStore(connected);
  const scroller = useRef<HTMLDivElement>(null);
  const [filter, setFilter] = useState<Filter>("all");
  const [open, setOpen] = useState<string[]>([]);
  const [scrolled, setScrolled] = useState(false);
  const [aiming, onPointerMove] = useAiming();
  const timeline = useTimeline(sandbox, aiming || scrolled || open.length > 0);
  const { entries, fresh, error, hasOlder } = timeline;
  const toggle = useCallback(
    (key: string) => setOpen((keys) => (keys.includes(key) ? keys.filter((each) => each !== key) : [...keys, key])),
    [],
  );

  const { keeps, none } = filters[filter];
  const unseen = timeline.unseen.filter(keeps).length;
  const rewind = () => {
    setOpen([]);
    scroller.current?.scrollTo(0, 0);
  };
  const catchUp = () => {
    rewind();
    timeline.catchUp();
  };
  const choose = (next: Filter) => {
    rewind();
    setFilter(next);
  };
  const group = "Activity";
  useCommands([
    {
      id: "activity.filter",
      title: "Next filter",
      group,
      keys: ["f"],
      run: () => choose(filterNames[filterNames.indexOf(filter) + 1] ?? "all"),
    },
    { id: "activity.newest", title: "Show the newest activity", group, keys: ["g"], run: catchUp },
  ]);

  const problem = error && online && <Problem flush error={error} retry={timeline.retry} />;
  if (!timeline.loaded) {
    return problem || <Waiting>Reading the timeline</Waiting>;
  }
  const current = (entry: Entry) => fresh.get(keyOf(entry)) ?? entry;
  const row = (entry: Entry) => {
    const [key, { run, event }] = [keyOf(entry), current(entry)];
    return run ? (
      <RunRow
        key={key}
        sandbox={sandbox}
        run={run}
        adrift={!fresh.has(key)}
        maker={makerOf(run.started_by, run.started_as)}
        open={open.includes(key)}
        onToggle={toggle}
      />
    ) : (
      event && <EventRow key={key} event={event} />
    );
  };
  const folded = (runs: Entry[]) => {
    const key = `fold-${runs[0]?.run?.id}`;
    return [
      <li key={key} className="activity-entry">
        <button type="button" className="activity-line" aria-expanded={open.includes(key)} onClick={() => toggle(key)}>
          <Line icon={ChevronsUpDown}>
            <span className="soft">{count(runs.length, "more run")} succeeded</span>
          </Line>
        </button>
      </li>,
      ...(open.includes(key) ? runs.map(row) : []),
    ];
  };
  const sections = sectionsOf(entries.filter((entry) => keeps(current(entry))));
  const showOlder = hasOlder && (
    <Button onClick={() => timeline.fetchingOlder || timeline.fetchOlder()} aria-busy={timeline.fetchingOlder}>
      Show older
    </Button>
  );
  return (
    <>
      <div className="toolbar">
        <Segmented
          label="Show"
          value={filter}
          onChange={choose}
          options={filterNames.map((value) => ({ value, label: filters[value].label }))}
        />
        <span className="grow" />
        {unseen > 0 && (
          <Button icon={ArrowUp} onClick={catchUp}>
            {timeline.unseen.length >= 100 ? "Many" : unseen} new
          </Button>
        )}
      </div>
      {problem}
      <div
        className="scroll activity"
        ref={scroller}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: keys must scroll it when it holds only events
        tabIndex={0}
        onScroll={(event) => setScrolled(event.currentTarget.scrollTop > 0)}
        onPointerMove={onPointerMove}
      >
        {sections.map(([heading, section]) => (
          <section key={heading} aria-label={heading}>
            <h2 className="activity-heading">
              {section.some(isLive) && !section.map(current).some(isLive) ? "Just ended" : heading}
            </h2>
            <ol>
              {(filter === "all" ? fold(section) : section).flatMap((item) =>
                Array.isArray(item) ? folded(item) : [row(item)],
              )}
            </ol>
          </section>
        ))}
        {!hasOlder && (filter === "all" || filter === "runs") && !entries.some(({ run }) => run) ? (
          <NoRuns sandbox={sandbox} />
        ) : sections.length === 0 ? (
          <Empty icon={ListFilter} title={none} actions={showOlder}>
            {hasOlder
              ? `There are none in the last ${count(entries.length, "entry", "entries")}.`
              : "Any that come will show here."}
          </Empty>
        ) : (
          showOlder && <div className="activity-foot">{showOlder}</div>
        )}
      </div>
    </>
  );
}

function NoRuns({ sandbox }: { sandbox: Sandbox }) {
  const ways = (
    <>
      <CommandLine text={`draftbox exec ${sandbox.name} -- ls`} />
      <a className="button" href={`#${sandboxRoute(sandbox.name, "terminals", { new: "1" })}`}>
        Open a terminal
      </a>
    </>
  );
  return (
    <Empty icon={History} title="Nothing has run yet" actions={<div className="stack activity-ways">{ways}</div>}>
      Each command that you or an agent runs here is listed, with its output and how it ended.
    </Empty>
  );
}
