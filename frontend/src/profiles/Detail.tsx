import type { Schemas } from "@draftbox/sdk";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Copy, GitBranchPlus, Pencil, Trash2 } from "lucide-react";
import { useCommands } from "../commands/registry";
import { useShortPath } from "../create/projects";
import { connected } from "../data/live";
import { api } from "../data/session";
import { Banner, Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { CopyButton } from "../kit/Copy";
import { confirm } from "../kit/Dialog";
import { useStore } from "../kit/store";
import { Literal, Prose } from "../kit/Text";
import { announce } from "../kit/toast";
import { navigate } from "../routes";
import { Allows } from "./Allows";
import { beginProfile, refreshProfiles, sourceQuery } from "./data";
import { setEdit } from "./edits";
import { problemsOf } from "./problems";

/** A line of the list. A file that does not load has an error in place of a profile. */
export interface Entry {
  name: string;
  own: boolean;
  profile?: Schemas["Profile"];
  error?: Schemas["Error"];
}

export function Detail({ entry: { name, own, profile, error } }: { entry: Entry }) {
  const source = useQuery(sourceQuery(name));
  const online = useStore(connected);
  const short = useShortPath();
  const yaml = source.data?.yaml;
  const problems = problemsOf(error?.detail ?? "", name);
  const removal = useMutation({
    mutationFn: () => api().DELETE("/v1/profiles/{name}/source", { params: { path: { name } } }),
    async onSuccess() {
      navigate("/profiles", { replace: true });
      announce(`Deleted ${name}.`);
      await refreshProfiles();
    },
  });
  const remove = async () => {
    const body = "Its file is deleted. Sandboxes that were made from it keep their settings.";
    if (await confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true })) {
      removal.mutate();
    }
  };
  const edit = () => yaml !== undefined && setEdit(name, { name, yaml, before: yaml });
  const extend = () => beginProfile(`extends: ${own ? `"${name}"` : name}\n`);
  const duplicate = () => yaml !== undefined && beginProfile(yaml);
  const group = "Profile";
  useCommands([
    own && { id: "profile.edit", title: "Edit the profile", group, keys: ["e"], run: edit },
    profile && { id: "profile.extend", title: "Extend the profile", group, run: extend },
    { id: "profile.duplicate", title: "Duplicate the profile", group, run: duplicate },
    own && { id: "profile.delete", title: "Delete the profile…", group, run: remove },
  ]);

  return (
    <div className="pane">
      <header className="title-bar">
        <h2 className="clip">
          <Literal text={name} />
        </h2>
        {!own && <span className="badge">Built in</span>}
        <span className="grow" />
        {own && <IconButton icon={Trash2} label="Delete" onClick={remove} />}
        <Button icon={Copy} disabled={yaml === undefined} onClick={duplicate}>
          Duplicate
        </Button>
        {profile && (
          <Button icon={GitBranchPlus} title="Make a profile that builds on this one" onClick={extend}>
            Extend
          </Button>
        )}
        {own && (
          <Button icon={Pencil} variant="primary" disabled={yaml === undefined} onClick={edit}>
            Edit
          </Button>
        )}
      </header>
      {removal.error && <Problem flush error={removal.error} />}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="scroll" tabIndex={0}>
        <div className="sheet">
          {error && (
            <Banner tone="bad" title="This file does not load, so no sandbox can be made from it">
              {problems.length === 0 && <Prose text={error.detail} />}
              {problems.map(({ line, text }) => (
                <p key={`${line} ${text}`}>
                  <Literal text={line === undefined ? text : `Line ${line}: ${text}`} />
                </p>
              ))}
              {yaml === undefined && (
                <p>
                  <Prose text={error.hint} />
                </p>
              )}
            </Banner>
          )}
          {profile && (
            <section className="section" aria-label="What it allows">
              <h3>What it allows</h3>
              {profile.description && (
                <p className="soft wrap">
                  <Literal text={profile.description} />
                </p>
              )}
              <Allows profile={profile} />
            </section>
          )}
          {source.error && !error && online && <Problem error={source.error} retry={source.refetch} />}
          {yaml !== undefined && (
            <section className="section" aria-label="YAML">
              <div className="row">
                <h3>YAML</h3>
                <span className="grow clip soft">{own && profile && <Literal text={short(profile.source)} />}</span>
                <CopyButton text={yaml} label="Copy the YAML" />
              </div>
              <pre className="profiles-yaml card">
                {yaml
                  .trimEnd()
                  .split("\n")
                  .map((line, i) => (
                    // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
                    <div key={i}>
                      <Literal text={line} />
                    </div>
                  ))}
              </pre>
            </section>
          )}
        </div>
      </div>
    </div>
  );
}
