import { useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { formatShortcut } from "../commands/keys";
import { useCommands } from "../commands/registry";
import { useOwns } from "../data/queries";
import { IconButton } from "../kit/Button";
import { count } from "../kit/format";
import { useRoute } from "../routes";
import { keepFocus } from "./Answers";
import { approvalsQuery } from "./data";
import { Question } from "./Question";

const shortcut = "mod+g";

/** Lays what waits over the page, one at a time. It is no dialog, and the keys stay where they are. */
export function Prompt({ hidden }: { hidden: boolean }) {
  const owns = useOwns();
  const waiting = useQuery({ ...approvalsQuery("waiting"), enabled: owns }).data ?? [];
  const [chosen, setChosen] = useState<string>();
  const [putOff, setPutOff] = useState<string[]>([]);
  // One that was missed and is asked again has the same id, and must show again.
  const stillPutOff = putOff.filter((id) => waiting.some((approval) => approval.id === id));
  if (stillPutOff.length < putOff.length) {
    setPutOff(stillPutOff);
  }
  // A request to apply is answered beneath its changes, which the prompt would cover.
  const reviewed = useRoute().query.get("approval");
  const queue = hidden ? [] : waiting.filter(({ id }) => id !== reviewed && !putOff.includes(id));
  const at = Math.max(
    queue.findIndex(({ id }) => id === chosen),
    0,
  );
  const current = queue[at];
  // One that is asked again keeps its age, and must not push in.
  if (current?.id !== chosen) {
    setChosen(current?.id);
  }

  const total = waiting.length;
  useEffect(() => {
    document.title = total > 0 ? `(${total}) Draftbox` : "Draftbox";
  }, [total]);

  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    chosen && card.current?.scrollTo(0, 0);
  }, [chosen]);
  const opener = useRef<Element | null>(null);
  const enter = () => {
    opener.current = document.activeElement;
    card.current?.focus();
  };
  const leave = () => {
    opener.current instanceof HTMLElement && opener.current.focus();
    opener.current = null;
  };
  // An answer takes its buttons away, and the focus with them.
  useEffect(() => {
    document.activeElement === document.body && leave();
  });
  useCommands([
    current && { id: "approval.focus", title: "Go to the prompt", group: "Go to", keys: [shortcut], run: enter },
  ]);

  const turn = (by: number) => () => setChosen(queue.at((at + by) % queue.length)?.id);
  const later = (
    <IconButton
      icon={X}
      label="Leave in the inbox"
      onMouseDown={keepFocus}
      onClick={() => setPutOff(waiting.map(({ id }) => id))}
    />
  );
  return (
    <>
      <p className="unseen" aria-live="polite">
        {total > 0 && `${count(total, "approval")} waiting`}
      </p>
      {current && (
        <section
          className="prompt"
          aria-label="Approval"
          tabIndex={-1}
          ref={card}
          onFocus={({ relatedTarget, currentTarget }) => {
            if (relatedTarget && !currentTarget.contains(relatedTarget)) {
              opener.current = relatedTarget;
            }
          }}
          onBlur={({ relatedTarget, currentTarget }) => {
            if (relatedTarget && !currentTarget.contains(relatedTarget)) {
              opener.current = null;
            }
          }}
          onKeyDown={({ key }) => key === "Escape" && leave()}
        >
          <Question key={current.id} approval={current} tools={later} />
          <footer className="row soft">
            <span className="grow">
              <kbd>{formatShortcut(shortcut)}</kbd> brings the keys here
            </span>
            {queue.length > 1 && (
              <>
                <IconButton icon={ChevronLeft} label="Previous approval" onMouseDown={keepFocus} onClick={turn(-1)} />
                {at + 1} of {queue.length}
                <IconButton icon={ChevronRight} label="Next approval" onMouseDown={keepFocus} onClick={turn(1)} />
              </>
            )}
          </footer>
        </section>
      )}
    </>
  );
}
