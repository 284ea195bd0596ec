import { useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { makerOf } from "../activity/makers";
import type { Sandbox } from "../data/queries";
import { Warnings } from "../kit/Banner";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/Copy";
import { Literal } from "../kit/Text";
import { removeSandbox } from "../sandboxes/actions";
import { tokensQuery } from "../tokens/data";
import { Limits } from "./Limits";
import { Fact, Reach } from "./Reach";
import "./settings.css";

const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const baseNotes: Record<string, string> = {
  live: "Your own edits to the project show through. There are no snapshots, forks or merges.",
  frozen: "A copy of the project. Your later edits come in when you sync.",
};

export function SettingsTab({ sandbox }: { sandbox: Sandbox }) {
  return (
    <div className="scroll">
      <div className="sheet">
        {sandbox.warnings.length > 0 && (
          <div className="stack">
            <Warnings warnings={sandbox.warnings} />
          </div>
        )}
        <Limits sandbox={sandbox} />
        <Reach sandbox={sandbox} />
        <About sandbox={sandbox} />
        <section className="card settings-part row" aria-label="Remove">
          <div className="grow">
            <h2>Remove this sandbox</h2>
            <p className="soft">This ends its processes, and deletes its draft, its home and its snapshots.</p>
          </div>
          <Button variant="danger" icon={Trash2} onClick={() => removeSandbox(sandbox)}>
            Remove…
          </Button>
        </section>
      </div>
    </div>
  );
}

function About({ sandbox }: { sandbox: Sandbox }) {
  const { id, profile, base, image, created_by: by, expires_at: expiry, shared_with: shared = [] } = sandbox;
  const tokens = useQuery({ ...tokensQuery, enabled: shared.length > 0 }).data;
  const maker = makerOf(by, sandbox.created_as);
  const name = <Literal text={profile} />;
  return (
    <section className="section" aria-label="About">
      <h2>About</h2>
      <dl className="card">
        <Fact name="ID">
          <div className="row settings-id">
            <code>{id}</code>
            <CopyButton text={id} label="Copy the ID" />
          </div>
        </Fact>
        {/* A profile that was given as a file has no page. */}
        <Fact name="Profile">
          {/[/\\]/.test(profile) ? name : <a href={`#/profiles/${encodeURIComponent(profile)}`}>{name}</a>}
        </Fact>
        <Fact name="Machine" note={sandbox.member && `In the pod ${sandbox.member}.`}>
          {sandbox.machine}
        </Fact>
        <Fact name="Base" note={sandbox.project ? baseNotes[base] : undefined}>
          {base}
        </Fact>
        {sandbox.fork_of && <Fact name="Started from">{sandbox.fork_of}</Fact>}
        <Fact name="Image" note={image === "host" ? "The machine's own system and tools, read-only." : undefined}>
          {image === "host" ? (
            image
          ) : (
            <a href="#/images">
              <Literal text={image} />
            </a>
          )}
        </Fact>
        {sandbox.setup && (
          <Fact name="Setup">{sandbox.setup === "ran" ? "Run for this sandbox" : "From the cache"}</Fact>
        )}
        {sandbox.serial && <Fact name="Runs">One at a time. The others queue.</Fact>}
        {shared.length > 0 && (
          <Fact name="Shared with" note="These agents can work in it.">
            <Literal text={shared.map((each) => tokens?.find(({ id }) => id === each)?.name || each).join(", ")} />
          </Fact>
        )}
        <Fact name="Made">
          {calendar.format(new Date(sandbox.created_at))}
          {maker && <Literal text={` by ${maker}`} />}
        </Fact>
        <Fact name="Expires" note={expiry && "It is then removed, with any unapplied changes."}>
          {expiry ? calendar.format(new Date(expiry)) : "Never"}
        </Fact>
      </dl>
    </section>
  );
}
