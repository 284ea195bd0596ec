import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { api, body } from "../data/session";
import { openExternal } from "../desktop";
import { ActionDialog } from "../kit/ActionDialog";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/Copy";
import { TextField } from "../kit/Field";
import { Literal } from "../kit/Text";
import { Steps } from "../kit/Waiting";
import type { Preset } from "./data";

interface SignInProps {
  preset: Preset;
  onDone(): void;
  onClose(): void;
  children: ReactNode;
}

/** The browser either comes back to the manager by itself, or ends with a code that the user brings. */
export function SignIn({ preset: { name, title }, onDone, onClose, children }: SignInProps) {
  const params = { path: { name } };
  const [code, setCode] = useState("");
  const waiting = useRef<AbortController>(undefined);
  useEffect(() => () => waiting.current?.abort(), []);

  const finish = (pasted?: string) => {
    const { signal } = waiting.current ?? {};
    return api().POST("/v1/presets/{name}/sign-in/finish", { params, body: { code: pasted }, signal });
  };
  // Both can succeed for one sign-in, and the agent must start once.
  const done = () => {
    if (!waiting.current?.signal.aborted) {
      waiting.current?.abort();
      onDone();
    }
  };
  const awaited = useMutation({ mutationFn: () => finish(), onSuccess: done });
  const brought = useMutation({ mutationFn: () => finish(code.trim()), onSuccess: done });
  const begun = useMutation({ mutationFn: () => body(api().POST("/v1/presets/{name}/sign-in", { params })) });
  const begin = () => {
    waiting.current?.abort();
    waiting.current = new AbortController();
    awaited.reset();
    brought.reset();
    setCode("");
    begun.mutate(undefined, {
      onSuccess({ url, paste }) {
        openExternal(url);
        paste || awaited.mutate();
      },
    });
  };

  const flow = begun.data;
  const error = begun.error ?? brought.error ?? awaited.error;
  return (
    <ActionDialog
      title={`Sign in to ${title}`}
      action={flow ? "Finish and start" : "Sign in with your browser"}
      doing={flow ? "Checking the code" : "Preparing"}
      request={{ isPending: begun.isPending || brought.isPending, error }}
      disabled={flow && !code.trim()}
      onSubmit={flow ? brought.mutate : begin}
      onClose={onClose}
    >
      {children}
      <p>
        Sign in once. Draftbox keeps the token as a secret and renews it, and the agent gets a placeholder. Your own
        login on this computer is not touched.
      </p>
      {flow && (
        <>
          <Steps steps={[{ name: "Waiting for you in the browser", started: begun.submittedAt }]} />
          <div className="row agent-link">
            <code className="grow clip">
              <Literal text={flow.url} />
            </code>
            <CopyButton text={flow.url} label="Copy the link" />
            <Button onClick={error ? begin : () => openExternal(flow.url)}>{error ? "Start again" : "Open"}</Button>
          </div>
          <TextField
            label={flow.paste ? "Code" : "Address"}
            hint={
              flow.paste
                ? "The page ends by showing a code. Paste it here."
                : "This goes on by itself. If the browser cannot come back here, paste the address at which it ended."
            }
            autoFocus
            value={code}
            onChange={(event) => setCode(event.target.value)}
          />
        </>
      )}
    </ActionDialog>
  );
}
