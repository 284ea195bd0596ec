import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Prose } from "./Text";

interface BannerProps {
  tone?: "info" | "warn" | "bad";
  title: ReactNode;
  /** The consequence, or the fix. */
  children?: ReactNode;
  action?: ReactNode;
  /** Spans a pane from edge to edge. */
  flush?: boolean;
}

const icons = { info: Info, warn: TriangleAlert, bad: CircleAlert };

/** A degraded state, explained in place. */
export function Banner({ tone = "info", title, children, action, flush }: BannerProps) {
  const Icon = icons[tone];
  return (
    <div className={flush ? "banner flush" : "banner"} data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden className={tone} />
      <div className="grow">
        <strong>{title}</strong>
        {children && <div>{children}</div>}
      </div>
      {action}
    </div>
  );
}

export function explain(error: unknown): { cause: string; hint: string } {
  return {
    cause: error instanceof Error ? error.message : String(error),
    hint: error instanceof DraftboxError ? error.hint : "",
  };
}

/** A failure with its cause and its fix. */
export function Problem({ error, retry, flush }: { error: unknown; retry?: () => void; flush?: boolean }) {
  const { cause, hint } = explain(error);
  const action = retry && <Button onClick={() => retry()}>Try again</Button>;
  return (
    <Banner tone="bad" title={<Prose text={cause} />} action={action} flush={flush}>
      {hint && <Prose text={hint} />}
    </Banner>
  );
}

export function Warnings({ warnings }: { warnings: Schemas["Sandbox"]["warnings"] | undefined }) {
  return warnings?.map(({ code, message, hint }) => (
    <Banner key={code + message} tone="warn" title={<Prose text={message} />}>
      {hint && <Prose text={hint} />}
    </Banner>
  ));
}
