import { Toaster, toast } from "sonner";
import { explain } from "./Banner";
import { useStore } from "./store";
import { Prose } from "./Text";
import { theme } from "./theme";

export function Toasts() {
  const style = { background: "var(--surface-raised)", color: "var(--text)", fontFamily: "var(--sans)" };
  return <Toaster theme={useStore(theme)} position="bottom-right" toastOptions={{ style, className: "wrap" }} />;
}

interface WayBack {
  run(): void;
  label?: string;
  /** What it costs. */
  note?: string;
  /** A later toast on the same topic takes this one's place, since only the last step can be taken back. */
  topic: string;
}

const offers = new Map<string, string | number>();

/** Takes down the way back that a topic's toast offers. */
export function withdraw(topic: string): void {
  const offer = offers.get(topic);
  offer === undefined || toast.dismiss(offer);
  offers.delete(topic);
}

/** Says that something was done, with a way back where there is one. */
export function announce(message: string, back?: WayBack): void {
  if (!back) {
    toast(<Prose text={message} />);
    return;
  }
  const { run, label = "Undo", note, topic } = back;
  withdraw(topic);
  const options = {
    action: { label, onClick: () => run() },
    description: note && <Prose text={note} />,
    duration: 10_000,
  };
  offers.set(topic, toast(<Prose text={message} />, options));
}

/** Says that something was done, though not all as one would expect. */
export function announceCaveats(message: string, caveats: string[]): void {
  const description = caveats.map((text) => (
    <p key={text}>
      <Prose text={text} />
    </p>
  ));
  toast.warning(<Prose text={message} />, { description, duration: 30_000, closeButton: true });
}

/** Tells of a failed action that has no place of its own on the screen. */
export function announceFailure(error: unknown): void {
  const { cause, hint } = explain(error);
  toast.error(<Prose text={cause} />, { description: <Prose text={hint} />, duration: 15_000, closeButton: true });
}
