import { Toaster, toast } from "sonner";
import { explain } from "./Banner";
import { useStore } from "./store";
import { Prose } from "./Text";
import { theme } from "./theme";

export function Toasts() {
  const style = { background: "var(--surface-raised)", color: "var(--text)", fontFamily: "var(--sans)" };
  return <Toaster theme={useStore(theme)} position="bottom-right" toastOptions={{ style, className: "wrap" }} />;
}

/** Says that something was done, with a way back where there is one. */
export function announce(message: string, undo?: () => void): void {
  toast(<Prose text={message} />, undo && { action: { label: "Undo", onClick: undo }, duration: 8000 });
}

/** Tells of a failed action that has no place of its own on the screen. */
export function announceFailure(error: unknown): void {
  const { cause, hint } = explain(error);
  toast.error(<Prose text={cause} />, { description: <Prose text={hint} />, duration: 15_000, closeButton: true });
}
