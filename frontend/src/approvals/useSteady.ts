// A button may answer only a question that has stood still in front of the user. Otherwise one that
// has just come, or has moved up a list, would take a click that was meant for something else.
import { type MouseEvent, useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";

const settleTime = 600;

/** `ref` and `onPointerDown` go on the buttons' parent. A new `content` counts as a move. */
export function useSteady(content: string) {
  const ref = useRef<HTMLDivElement>(null);
  const [steady, setSteady] = useState(false);
  const state = useRef({ place: "", pressed: false, timer: 0 });

  const unsettle = useCallback(() => {
    setSteady(false);
    state.current.pressed = false;
    clearTimeout(state.current.timer);
    state.current.timer = window.setTimeout(() => setSteady(true), settleTime);
  }, []);
  /** Reports whether nothing has moved since the last look. Scrolling is the user's own doing. */
  const look = () => {
    const place = `${ref.current?.offsetTop} ${content}`;
    const same = place === state.current.place;
    state.current.place = place;
    same || unsettle();
    return same;
  };
  useLayoutEffect(() => void look());
  useEffect(() => {
    document.addEventListener("visibilitychange", unsettle);
    return () => {
      document.removeEventListener("visibilitychange", unsettle);
      clearTimeout(state.current.timer);
    };
  }, [unsettle]);

  return {
    ref,
    steady,
    onPointerDown() {
      state.current.pressed = look() && steady;
    },
    /** A key's click has no count. The rest of a double click is never meant. */
    isMeant: ({ detail }: MouseEvent) => look() && steady && (detail === 0 || (detail === 1 && state.current.pressed)),
  };
}
