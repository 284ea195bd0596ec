import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { ProjectField } from "../create/ProjectField";
import { findProject } from "../create/projects";
import { FieldError } from "../create/Refusal";
import { profilesQuery, queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Field, TextField } from "../kit/Field";
import { AgentCaveat } from "./AgentCaveat";
import { roles, type Token, tokensQuery } from "./data";

const lifetimes = { "1h": "1 hour", "1d": "1 day", "7d": "7 days", "30d": "30 days", "90d": "90 days", "": "No end" };

const withNone = { agent: "With none, it makes only empty sandboxes.", viewer: "With none, it sees every project." };

export function NewToken({ onMade, onClose }: { onMade(token: Token): void; onClose(): void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Token["role"]>("agent");
  const [typed, setTyped] = useState([""]);
  const [ceiling, setCeiling] = useState("standard");
  const [ttl, setTtl] = useState("30d");
  const [atFault, setAtFault] = useState<number>();
  const profiles = useQuery(profilesQuery).data?.map((profile) => profile.name) ?? [ceiling];

  const { mutate, error, isPending, reset } = useMutation({
    // It returns nothing, since the cache would keep the secret.
    async mutationFn() {
      setAtFault(undefined);
      const projects = new Set<string>();
      for (const [i, text] of role === "owner" ? [] : typed.entries()) {
        const project = await findProject(text).catch((refusal: unknown) => {
          setAtFault(i);
          throw refusal;
        });
        project && projects.add(project);
      }
      const request = {
        name: name.trim(),
        role,
        projects: [...projects],
        ttl,
        ceiling: role === "agent" ? ceiling : "",
      };
      onMade(await body(api().POST("/v1/tokens", { body: request })));
    },
    onSettled: () => void queryClient.invalidateQueries(tokensQuery),
  });

  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary">
        {isPending ? "Creating…" : "Create token"}
      </Button>
    </>
  );
  return (
    <Dialog wide title="New token" onClose={onClose} onSubmit={() => isPending || mutate()} actions={actions}>
      <div className="tokens-form">
        <div className="stack">
          <TextField
            label="Name"
            placeholder="Who will use it"
            maxLength={100}
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
          <fieldset className="tokens-roles">
            <legend>Role</legend>
            {(["agent", "viewer", "owner"] as const).map((each) => (
              <label key={each} className="choice">
                <input type="radio" name="role" checked={each === role} onChange={() => setRole(each)} />
                <span>
                  {roles[each].title} <span className="soft">{roles[each].may}</span>
                </span>
              </label>
            ))}
          </fieldset>
        </div>
        <div className="stack">
          {role !== "owner" && (
            <>
              {typed.map((text, i) => (
                <ProjectField
                  // biome-ignore lint/suspicious/noArrayIndexKey: fields are only ever added at the end
                  key={i}
                  recent={i === typed.length - 1}
                  label={i === 0 ? "Project" : `Project ${i + 1}`}
                  value={text}
                  hint={typed.length === 1 && withNone[role]}
                  error={error && atFault === i && <FieldError error={error} />}
                  onChange={(value) => {
                    setTyped(typed.with(i, value));
                    error && reset();
                  }}
                />
              ))}
              {typed.at(-1)?.trim() && (
                <div>
                  <Button variant="quiet" icon={Plus} onClick={() => setTyped([...typed, ""])}>
                    Add another project
                  </Button>
                </div>
              )}
            </>
          )}
          {role === "agent" && (
            <Field label="Ceiling" hint="The widest profile that it may use.">
              {(control) => (
                <select
                  className="input"
                  value={ceiling}
                  onChange={(event) => setCeiling(event.target.value)}
                  {...control}
                >
                  {profiles.map((profile) => (
                    <option key={profile}>{profile}</option>
                  ))}
                </select>
              )}
            </Field>
          )}
          <Field label="Lifetime" hint="The manager keeps running while a token is valid.">
            {(control) => (
              <select className="input" value={ttl} onChange={(event) => setTtl(event.target.value)} {...control}>
                {Object.entries(lifetimes).map(([value, title]) => (
                  <option key={value} value={value}>
                    {title}
                  </option>
                ))}
              </select>
            )}
          </Field>
        </div>
      </div>
      {error && atFault === undefined && <Problem error={error} />}
      {role === "agent" && <AgentCaveat />}
    </Dialog>
  );
}
