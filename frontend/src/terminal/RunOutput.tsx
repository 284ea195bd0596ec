import { useEffect, useRef, useState } from "react";
import { Problem } from "../kit/Banner";
import { useStore } from "../kit/store";
import { ScreenView } from "./ScreenView";
import { type Run, Screen } from "./screen";

const maxLines = 20;

/** A run's output, live or ended, in a terminal that takes no keys. It is as tall as its text, up to a point. */
export function RunOutput({ run }: { run: Run }) {
  const [attempt, setAttempt] = useState(0);
  return <Attempt key={`${run.id} ${attempt}`} run={run} retry={() => setAttempt(attempt + 1)} />;
}

function Attempt({ run, retry }: { run: Run; retry(): void }) {
  // The stream tells of the run's end, so a newer copy of it changes nothing.
  const [first] = useState(run);
  const [screen, setScreen] = useState<Screen>();
  useEffect(() => {
    const made = new Screen(first, { readOnly: true });
    setScreen(made);
    return () => made.dispose();
  }, [first]);
  return screen ? <Output screen={screen} retry={retry} /> : null;
}

function Output({ screen, retry }: { screen: Screen; retry(): void }) {
  const { error } = useStore(screen.status);
  const box = useRef<HTMLElement>(null);
  useEffect(() => {
    const { terminal } = screen;
    const listener = terminal.onRender(() => {
      const { type, baseY, cursorY } = terminal.buffer.active;
      const lines = type === "alternate" ? maxLines : Math.min(baseY + cursorY + 1, maxLines);
      const height = terminal.element?.querySelector(".xterm-screen")?.clientHeight ?? 0;
      box.current?.style.setProperty("--text-height", `${Math.ceil((lines * height) / terminal.rows) + 1}px`);
    });
    return () => listener.dispose();
  }, [screen]);

  if (error) {
    return <Problem error={error} retry={retry} />;
  }
  return (
    <section ref={box} className="terminal-output" aria-label="Output">
      <ScreenView screen={screen} />
    </section>
  );
}
