import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useCommands } from "../commands/registry";
import type { Sandbox } from "../data/queries";
import { Button } from "../kit/Button";
import { Literal } from "../kit/Text";
import { networkInWords, networkNote } from "../profiles/words";
import { sandboxRoute } from "../routes";
import { GivenSecrets } from "../secrets/Given";
import { ToolRules } from "../tools/Rules";
import { AddMount } from "./AddMount";

const filters: Record<string, string> = {
  minimal: "Allows shells, git and scripts, and no IP sockets.",
  default: "Allows shells, compilers, package managers and servers on loopback.",
  development: "Allows debuggers and profilers too.",
};

export function Fact({ name, note, children }: { name: string; note?: string; children: ReactNode }) {
  return (
    <div className="settings-fact">
      <dt className="soft">{name}</dt>
      <dd>
        {children}
        {note && <p className="soft">{note}</p>}
      </dd>
    </div>
  );
}

function Names({ names, total = names.length }: { names: string[]; total?: number }) {
  const shown = names.slice(0, 100);
  return (
    <p className="settings-names">
      {total === 0 && "None"}
      {[...new Set(shown)].map((name) => (
        <code key={name}>
          <Literal text={name} />
        </code>
      ))}
      {total > shown.length && <span className="soft">and {(total - shown.length).toLocaleString()} more</span>}
    </p>
  );
}

function draftNote({ project, read_only: readOnly }: Sandbox): string {
  if (readOnly) {
    return "The draft is read-only.";
  }
  return project ? "It writes to a draft, which reaches the project when you apply." : "Its draft started empty.";
}

export function Reach({ sandbox }: { sandbox: Sandbox }) {
  const { project, net, seccomp, mounts, secrets = [], tools } = sandbox;
  const [adding, setAdding] = useState(false);
  useCommands([
    { id: "settings.mount", title: "Add a mount", group: "Settings", keys: ["m"], run: () => setAdding(true) },
  ]);
  return (
    <section className="section" aria-label="What it can reach">
      <h2>What it can reach</h2>
      <dl className="card">
        <Fact name="Project" note={draftNote(sandbox)}>
          {project ? <Literal text={project} /> : "None"}
        </Fact>
        <Fact name="Network" note={networkNote(net)}>
          <a href={`#${sandboxRoute(sandbox.name, "network")}`}>{networkInWords(net)}</a>
        </Fact>
        <Fact name="System calls" note={filters[seccomp] ?? "Allows what that filter lists."}>
          <Literal text={seccomp} />
        </Fact>
        <Fact name="Hidden files" note={sandbox.hidden_count > 0 ? "These are absent from the sandbox." : undefined}>
          <Names names={sandbox.hidden} total={sandbox.hidden_count} />
        </Fact>
        <Fact name="Variables" note="Besides the basic ones, such as HOME and PATH.">
          <Names names={sandbox.env_names} />
        </Fact>
        <Fact name="Secrets">{secrets.length > 0 ? <GivenSecrets secrets={secrets} /> : "None"}</Fact>
        <Fact name="Tools" note={tools && "These run outside the sandbox. The strictest rule that matches wins."}>
          {tools ? <ToolRules rules={tools} /> : "None"}
        </Fact>
        <Fact name="Mounts">
          <div className="settings-mounts">
            {mounts.length === 0 ? (
              <p>None</p>
            ) : (
              <ul className="stack" aria-label="Mounts">
                {mounts.map(({ host, guest, mode }) => (
                  <li key={guest}>
                    <Literal text={host} /> <span className="soft">at</span> <Literal text={guest} />
                    <p className={mode === "rw" ? "warn" : "soft"}>
                      {mode === "rw" ? "Writable. It writes straight to the host." : "Read-only."}
                    </p>
                  </li>
                ))}
              </ul>
            )}
            <Button icon={Plus} onClick={() => setAdding(true)}>
              Add a mount…
            </Button>
          </div>
        </Fact>
      </dl>
      {adding && <AddMount sandbox={sandbox} onClose={() => setAdding(false)} />}
    </section>
  );
}
