// The hunk that the keys act on. It goes by what is drawn, so that they never act on what cannot be seen.
import { useState } from "react";
import { useCommands } from "../commands/registry";
import type { Actions } from "./actions";
import { type Browse, command } from "./browse";
import { headerHeight } from "./DiffList";
import { keyOf } from "./tree";

interface Cursor {
  key: string;
  hunk: number;
}

/** Offers the keys, and returns the hunk of the current file that they have selected. */
export function useCursor(browse: Browse, actions: Actions): number | undefined {
  const { changes, places, at, current, currentKey, diff } = browse;
  const [cursor, setCursor] = useState<Cursor>();
  // Once a file is done with, the next takes its place.
  const selected = cursor && (cursor.key === currentKey ? cursor.hunk : places.has(cursor.key) ? undefined : 0);
  if (cursor && current && cursor.key !== currentKey) {
    setCursor(selected === undefined ? undefined : { key: keyOf(current), hunk: 0 });
  }

  /** A file that cannot be divided is one stop. */
  const stopsOf = (index: number) => {
    const found = diff.current?.find(index);
    const hunks = [...(found?.file.querySelectorAll(".changes-hunk") ?? [])];
    const stops = hunks.length > 0 || !found ? hunks : [found.file];
    const { top = 0, bottom = 0 } = found?.frame.getBoundingClientRect() ?? {};
    const seen = stops.map((stop) => {
      const box = stop.getBoundingClientRect();
      return box.bottom > top + (hunks.length > 0 ? headerHeight : 0) + 1 && box.top < bottom - headerHeight;
    });
    return { stops, seen, divided: hunks.length > 0 };
  };
  const go = (index: number, hunk: number) => {
    const [change, { stops, divided }] = [changes[index], stopsOf(index)];
    if (change) {
      const place = hunk < 0 ? Math.max(stops.length - 1, 0) : hunk;
      if (divided && place > 0) {
        stops[place]?.scrollIntoView({ block: "start" });
        browse.setCurrentKey(keyOf(change));
      } else {
        browse.pick(change);
      }
      setCursor({ key: keyOf(change), hunk: place });
    }
  };
  const step = (by: 1 | -1) => {
    const { stops, seen } = stopsOf(at);
    const from = selected === undefined ? -1 : Math.min(selected, stops.length - 1);
    if (!seen[from]) {
      go(at, Math.max(seen.indexOf(true), 0));
    } else if (stops[from + by]) {
      go(at, from + by);
    } else {
      go(at + by, by > 0 ? 0 : -1);
    }
  };
  const act = (action: "apply" | "discard") => {
    const { stops, seen, divided } = stopsOf(at);
    if (!current || selected === undefined) {
      return;
    }
    if (!seen[selected]) {
      go(at, Math.min(selected, stops.length - 1));
    } else if (!divided) {
      actions[action]([current]);
    } else {
      const last = selected === stops.length - 1;
      // The next hunk takes this one's place, unless it is in the next file.
      actions.hunk(action, current, selected, () => last && (changes[at + 1] ? go(at + 1, 0) : go(at, selected - 1)));
    }
  };
  useCommands([
    command("next-hunk", "Next hunk", ".", () => step(1), false),
    command("previous-hunk", "Previous hunk", ",", () => step(-1), false),
    selected !== undefined && command("apply-hunk", "Apply this hunk", "a", () => act("apply")),
    selected !== undefined && command("discard-hunk", "Discard this hunk", "d", () => act("discard")),
  ]);
  return selected;
}
