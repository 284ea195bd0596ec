import { useQuery } from "@tanstack/react-query";
import { Folder } from "lucide-react";
import { type ReactNode, useState } from "react";
import { desktop, desktopError } from "../desktop";
import { Button } from "../kit/Button";
import { Field } from "../kit/Field";
import { visible } from "../kit/format";
import { baseName } from "../kit/hostPaths";
import { Literal } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { FolderBrowser } from "./FolderBrowser";
import { projectsQuery, useShortPath } from "./projects";
import { asTyped, cleanPath } from "./request";

/** Opens the app's folder picker. It gives "" if that is cancelled, or fails. */
export async function pickFolder(start = ""): Promise<string> {
  try {
    return (await desktop?.PickFolder(start)) ?? "";
  } catch (thrown) {
    announceFailure(desktopError(thrown));
    return "";
  }
}

interface ProjectFieldProps {
  label: string;
  value: string;
  hint?: ReactNode;
  error?: ReactNode;
  /** Offers the projects that were used last. */
  recent?: boolean;
  readOnly?: boolean;
  onChange(value: string): void;
}

export function ProjectField({ label, value, hint, error, recent, readOnly, onChange }: ProjectFieldProps) {
  const [browsing, setBrowsing] = useState(false);
  const projects = useQuery(projectsQuery).data?.slice(0, 4) ?? [];
  const short = useShortPath();
  const path = cleanPath(value);
  const choose = (chosen: string) => chosen && onChange(asTyped(short(chosen)));
  const start = error ? "" : path;
  const browse = () => (desktop ? pickFolder(start.startsWith("~") ? "" : start).then(choose) : setBrowsing(true));
  return (
    <div className="field">
      <Field label={label} hint={hint} error={error}>
        {(control) => (
          <div className="row create-project">
            <input
              className="input"
              placeholder="~/code/my-project"
              autoComplete="off"
              autoCapitalize="off"
              spellCheck={false}
              value={value}
              readOnly={readOnly}
              onChange={(event) => onChange(event.target.value)}
              {...control}
            />
            <Button onClick={browse}>Browse…</Button>
          </div>
        )}
      </Field>
      {recent && projects.length > 0 && (
        <fieldset className="create-recent" aria-label="Recent projects">
          {projects.map((project) => (
            <Button
              key={project}
              variant="quiet"
              icon={Folder}
              title={visible(project)}
              aria-pressed={short(path) === short(project)}
              onClick={() => (short(path) === short(project) ? onChange("") : choose(project))}
            >
              <span className="clip">
                <Literal text={baseName(project)} />
              </span>
            </Button>
          ))}
        </fieldset>
      )}
      {browsing && (
        <FolderBrowser
          start={start}
          onClose={() => setBrowsing(false)}
          onChoose={(chosen) => {
            setBrowsing(false);
            choose(chosen);
          }}
        />
      )}
    </div>
  );
}
