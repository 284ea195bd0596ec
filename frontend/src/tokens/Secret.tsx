import { useEffect, useRef } from "react";
import { Button } from "../kit/Button";
import { CommandLine, CopyButton } from "../kit/Copy";
import { Literal } from "../kit/Text";
import type { Token } from "./data";

/** It is on the page and not in a dialog, where a stray click or Escape would lose it. */
export function Secret({ token, endpoint, onDone }: { token: Token; endpoint: string; onDone(): void }) {
  const card = useRef<HTMLElement>(null);
  useEffect(() => card.current?.focus(), []);
  const secret = token.token ?? "";
  return (
    <section ref={card} className="card section tokens-secret" aria-label="Your new token" tabIndex={-1}>
      <div className="row">
        <div className="grow wrap">
          <h2>Copy {token.name ? <Literal text={`the token for ${token.name}`} /> : "your token"} now</h2>
          <p className="soft">It is shown only this once. Draftbox keeps just its hash.</p>
        </div>
        <Button onClick={onDone}>Done</Button>
      </div>
      <div className="command-line">
        <code className="grow wrap">{secret}</code>
        <CopyButton text={secret} label="Copy the token" />
      </div>
      <p className="soft">Try it:</p>
      <CommandLine text={`curl -H 'Authorization: Bearer ${secret}' ${endpoint}/v1/sandboxes`} />
    </section>
  );
}
