// The terminals that are alive. One that has to make room is replayed when it is next shown.
import { type Run, Screen, type ScreenOptions } from "./screen";

const maxHidden = 16;

/** The least recently used comes first. */
const screens = new Map<string, Screen>();

export function screenOf(id: string): Screen | undefined {
  return screens.get(id);
}

export function acquire(run: Run, options: ScreenOptions): Screen {
  const screen = screens.get(run.id) ?? new Screen(run, options);
  screens.delete(run.id);
  screens.set(run.id, screen);
  for (const old of [...screens.values()].filter(({ shown }) => !shown).slice(0, -maxHidden)) {
    discard(old.run.id);
  }
  return screen;
}

export function discard(id: string): void {
  screens.get(id)?.dispose();
  screens.delete(id);
}
