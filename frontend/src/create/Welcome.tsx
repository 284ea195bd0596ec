import "./create.css";
import { useQuery } from "@tanstack/react-query";
import { Bot, Box, Folder, FolderOpen, SlidersHorizontal } from "lucide-react";
import { openNewAgent } from "../agent/NewAgent";
import { desktop } from "../desktop";
import { useChecks } from "../health/data";
import { Banner, Warnings } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { visible } from "../kit/format";
import { baseName, shellPath } from "../kit/hostPaths";
import { Literal, Prose } from "../kit/Text";
import { Steps } from "../kit/Waiting";
import { useMachine } from "../machines/data";
import { Starting } from "../machines/Progress";
import { navigate } from "../routes";
import { openNewSandbox } from "./NewSandbox";
import { pickFolder } from "./ProjectField";
import { projectsQuery, useShortPath } from "./projects";
import { Refusal } from "./Refusal";
import { asTyped, blankForm } from "./request";
import { useCreate } from "./useCreate";

const maxOffered = 5;

/** The first screen. `project` is the one that the UI was opened from. */
export function Welcome({ project }: { project?: string }) {
  const failing = useChecks()?.find(({ status }) => status === "fail");
  const recent = useQuery(projectsQuery).data ?? [];
  const short = useShortPath();
  const { create, steps, isPending, error, form, machine } = useCreate();
  const usual = useMachine();
  const offered = [...new Set(project ? [project, ...recent] : recent)].slice(0, maxOffered);
  const start = (path: string) => create({ ...blankForm, project: asTyped(path) });
  const choose = () => (desktop ? pickFolder().then((path) => path && openNewSandbox(path)) : openNewSandbox());
  return (
    <div className="scroll create-welcome">
      <div>
        {failing && (
          <Banner
            tone="bad"
            title={<Prose text={failing.message} />}
            action={<Button onClick={() => navigate("/health")}>Open Health</Button>}
          >
            <Prose text={failing.hint ?? ""} />
          </Banner>
        )}
        <header className="section">
          <img src="/icon.svg" alt="" width={52} height={52} />
          <h1>Let an agent work on a draft</h1>
          <p className="soft create-pitch">
            Draftbox runs agents and commands in a sandbox, on a draft of your project. You watch them live, and apply
            only what you accept.
          </p>
        </header>
        <Warnings warnings={usual?.warnings} />
        {offered.length > 0 && (
          <ul className="card create-offers" aria-label="Projects">
            {offered.map((path) => (
              <li key={path} className="row">
                <Folder aria-hidden className="soft" />
                <div className="grow" title={visible(path)}>
                  <div className="clip create-offer-name">
                    <Literal text={baseName(path)} />
                  </div>
                  <div className="clip soft">
                    <Literal text={short(path)} />
                  </div>
                </div>
                <IconButton
                  icon={SlidersHorizontal}
                  label={`Options for ${visible(baseName(path))}`}
                  onClick={() => openNewSandbox(short(path))}
                />
                <Button
                  variant={path === offered[0] ? "primary" : "plain"}
                  aria-label={`Start a sandbox on ${visible(baseName(path))}`}
                  aria-disabled={isPending}
                  onClick={() => start(path)}
                >
                  Start a sandbox
                </Button>
              </li>
            ))}
          </ul>
        )}
        <div className="row create-ways">
          <Button variant={offered.length > 0 ? "plain" : "primary"} icon={FolderOpen} onClick={choose}>
            Choose a folder…
          </Button>
          <Button icon={Bot} onClick={() => openNewAgent(short(offered[0] ?? ""))}>
            New agent…
          </Button>
          <Button icon={Box} aria-disabled={isPending} onClick={() => start("")}>
            Try an empty sandbox
          </Button>
        </div>
        {isPending && <Steps steps={steps} />}
        <Starting machine={machine} className="card machine-steps" />
        {error && form && error.message !== failing?.message && (
          <Refusal error={error} project={form.project} retry={() => create(form)} />
        )}
        <footer className="field soft">
          <p>Or from a terminal{project ? "" : ", in your project"}:</p>
          <CommandLine
            text={`draftbox shell "$(draftbox create${project ? ` --project ${shellPath(short(project))}` : ""})"`}
          />
        </footer>
      </div>
    </div>
  );
}
