import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { useStore } from "../kit/store";
import { formatShortcut } from "./keys";
import { grouped } from "./Palette";
import { commands } from "./registry";

export function Shortcuts({ onClose }: { onClose(): void }) {
  const groups = grouped(useStore(commands).filter(({ keys }) => keys));
  return (
    <Dialog wide title="Keyboard shortcuts" onClose={onClose} actions={<Button onClick={onClose}>Close</Button>}>
      <p className="soft">
        These work on this screen. Single keys work outside fields and terminals, and the others everywhere.
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="shortcuts" tabIndex={0}>
        {groups.map(([group, members]) => (
          <section key={group}>
            <h3>{group}</h3>
            {members.map(({ id, title, keys = [] }) => (
              <p key={id} className="row">
                <span className="grow">{title}</span>
                {keys.map((key) => (
                  <kbd key={key}>{formatShortcut(key)}</kbd>
                ))}
              </p>
            ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
