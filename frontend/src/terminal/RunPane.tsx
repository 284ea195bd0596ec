import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useEffect, useLayoutEffect, useState } from "react";
import { titleOfRun } from "../agent/data";
import { Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { visible } from "../kit/format";
import { useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { type Desk, runQuery } from "./desk";
import { Ending } from "./Ending";
import type { Pane } from "./layout";
import { discard, screenOf } from "./pool";
import { ScreenView } from "./ScreenView";
import type { Run, Screen } from "./screen";

interface PaneProps {
  desk: Desk;
  pane: Pane;
  readOnly: boolean;
  /** It shares its tab, and so has a title of its own. */
  split: boolean;
}

export function RunPane(props: PaneProps) {
  const { desk, pane, split } = props;
  const current = useStore(desk.layout).current === pane.run;
  const [attempt, setAttempt] = useState(0);
  const retry = () => {
    discard(pane.run);
    setAttempt(attempt + 1);
  };
  return (
    <section
      className="pane terminal-pane"
      aria-label={visible(pane.title)}
      data-current={current}
      onFocus={() => desk.select(pane.run)}
    >
      {split && (
        <div className="terminal-pane-title">
          <span className="clip grow">
            <Literal text={pane.title} />
          </span>
          <IconButton icon={X} label={`Close ${visible(pane.title)}`} onClick={() => desk.close(pane)} />
        </div>
      )}
      <Opening key={attempt} {...props} retry={retry} />
    </section>
  );
}

function Opening(props: PaneProps & { retry(): void }) {
  const { desk, pane, readOnly } = props;
  const [screen, setScreen] = useState(() => screenOf(pane.run));
  const { data, error, refetch } = useQuery({ ...runQuery(pane.run), enabled: !screen });
  const run = screen?.run ?? data;
  useLayoutEffect(() => setScreen(run && desk.screen(run, { readOnly })), [desk, run, readOnly]);
  if (screen) {
    return <Opened {...props} screen={screen} />;
  }
  return error ? <Problem flush error={error} retry={refetch} /> : <Waiting>Opening the terminal</Waiting>;
}

function Opened({ desk, pane, readOnly, split, screen, retry }: PaneProps & { screen: Screen; retry(): void }) {
  const { ended, error, connection } = useStore(screen.status);
  const wantsKeys = useStore(desk.wantsKeys) === pane.run;
  useEffect(() => {
    if (wantsKeys) {
      // A click that led here has yet to focus what was clicked.
      const timer = setTimeout(() => {
        desk.wantsKeys.set("");
        screen.terminal.focus();
      });
      return () => clearTimeout(timer);
    }
  }, [desk, screen, wantsKeys]);

  const watched = !ended && connection !== "closed" && screen.run.state === "running" && pane.origin !== "own";
  return (
    <>
      {Boolean(error) && <Problem flush error={error} retry={retry} />}
      <ScreenView screen={screen} />
      {ended && (
        <div className="terminal-foot" role="status">
          <Ending run={ended} />
          {!split && <Button onClick={() => desk.close(pane)}>Close</Button>}
          {!readOnly && <Button onClick={() => desk.newShell({ run: pane.run, how: "instead" })}>New terminal</Button>}
        </div>
      )}
      {watched && (
        <div className="terminal-foot">
          <span className="grow soft">{describeWatched(screen.run, readOnly)}</span>
          {!readOnly && <Button onClick={() => desk.endRun(pane)}>End run</Button>}
        </div>
      )}
    </>
  );
}

function describeWatched({ id, tty, attached }: Run, readOnly: boolean): string {
  if (readOnly) {
    return "Your role can watch, but not type.";
  }
  if (!tty) {
    return "This run has no terminal, so it takes no keys.";
  }
  if (!attached && titleOfRun(id)) {
    return "Closing this tab, or the window, leaves the agent working.";
  }
  return attached
    ? "This is open in another terminal, which sets its size. What you type reaches it too."
    : "This was started elsewhere. Closing its tab leaves it running.";
}
