import { DraftboxError } from "@draftbox/sdk";
import { Banner, explain, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { shellPath } from "../kit/hostPaths";
import { Prose } from "../kit/Text";
import { cleanPath } from "./request";

/** A refusal's cause and fix, for beneath a field. */
export function FieldError({ error }: { error: unknown }) {
  const { cause, hint } = explain(error);
  return (
    <span className="wrap" role="alert">
      <Prose text={`${cause.replace(/^(cpu|memory|disk|ttl): /, "")}.`} /> <Prose text={hint} />
    </span>
  );
}

/** Why a sandbox cannot be made, where no field is at fault. */
export function Refusal({ error, project, retry }: { error: unknown; project: string; retry(): void }) {
  if (!(error instanceof DraftboxError) || error.code !== "untrusted_profile") {
    return <Problem error={error} retry={retry} />;
  }
  return (
    <Banner tone="bad" title="This project's draftbox.yaml is not trusted">
      <div className="section create-untrusted">
        <Prose text={error.message.replace(/^.*?[/\\](?=draftbox\.yaml:\d+: )/gm, "")} />
        <p>A trusted file can mount your folders and pass on your variables. Read it first, then run:</p>
        <CommandLine text={`draftbox trust --project ${shellPath(cleanPath(project))}`} />
        <div>
          <Button onClick={() => retry()}>Try again</Button>
        </div>
      </div>
    </Banner>
  );
}
