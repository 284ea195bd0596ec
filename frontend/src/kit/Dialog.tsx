import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button, onFirstClick } from "./Button";
import { createStore, useStore } from "./store";

interface DialogProps {
  title: ReactNode;
  onClose(): void;
  /** Called for Enter in a field, and for a button of type submit. */
  onSubmit?(): void;
  actions?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}

/** Hands the focus back at the close, unless the dialog's action has moved it on. */
export function useReturnFocus(): (event: Event) => void {
  const [opener] = useState(document.activeElement);
  return (event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement && document.activeElement === document.body) {
      opener.focus();
    }
  };
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, onClose, onSubmit, actions, wide, children }: DialogProps) {
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="overlay" />
        <Radix.Content
          className={wide ? "dialog wide" : "dialog"}
          aria-describedby={undefined}
          onCloseAutoFocus={useReturnFocus()}
        >
          <form
            onSubmit={(event) => {
              event.preventDefault();
              event.stopPropagation();
              onSubmit?.();
            }}
          >
            <Radix.Title className="dialog-title">{title}</Radix.Title>
            <div className="dialog-body stack">{children}</div>
            {actions && <div className="dialog-actions">{actions}</div>}
          </form>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface Question {
  title: ReactNode;
  /** What will happen, and what will be lost. */
  body: ReactNode;
  /** The verb on the button. */
  action: string;
  danger?: boolean;
}

const asked = createStore<(Question & { answer(yes: boolean): void }) | null>(null);

/** Asks before what cannot be undone. The focus starts on Cancel, so a stray Enter does nothing. */
export function confirm(question: Question): Promise<boolean> {
  asked.get()?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean) => {
      asked.set(null);
      resolve(yes);
    };
    asked.set({ ...question, answer });
  });
}

export function Confirmations() {
  const question = useStore(asked);
  if (!question) {
    return null;
  }
  const actions = (
    <>
      <Button onClick={() => question.answer(false)}>Cancel</Button>
      {/* The rest of a double click was meant for whatever stood here before, such as a milder question. */}
      <Button variant={question.danger ? "danger" : "primary"} onClick={onFirstClick(() => question.answer(true))}>
        {question.action}
      </Button>
    </>
  );
  return (
    <Dialog title={question.title} onClose={() => question.answer(false)} actions={actions}>
      <div className="wrap">{question.body}</div>
    </Dialog>
  );
}
