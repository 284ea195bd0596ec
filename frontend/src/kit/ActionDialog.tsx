import type { ReactNode } from "react";
import { Problem } from "./Banner";
import { Button } from "./Button";
import { Dialog } from "./Dialog";

interface ActionDialogProps {
  title: ReactNode;
  /** The verb on the button. */
  action: string;
  /** What it says while the request is under way. */
  doing: string;
  request: { isPending: boolean; error: unknown };
  disabled?: boolean;
  wide?: boolean;
  onSubmit(): void;
  onClose(): void;
  children: ReactNode;
}

/** A dialog that makes one request, and stays open to show a refusal. */
export function ActionDialog({ action, doing, request, disabled, onSubmit, children, ...dialog }: ActionDialogProps) {
  const { isPending, error } = request;
  const actions = (
    <>
      <span className="grow row soft" role="status">
        {isPending && `${doing}…`}
      </span>
      <Button onClick={dialog.onClose}>{isPending ? "Close" : "Cancel"}</Button>
      <Button type="submit" variant="primary" disabled={disabled} aria-disabled={isPending || undefined}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog {...dialog} actions={actions} onSubmit={() => isPending || disabled || onSubmit()}>
      {children}
      {Boolean(error) && <Problem error={error} />}
    </Dialog>
  );
}
