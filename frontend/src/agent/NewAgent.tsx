import "./agent.css";
import "../create/create.css";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { ProfileField } from "../create/ProfileField";
import { ProjectField } from "../create/ProjectField";
import { FieldError, Refusal } from "../create/Refusal";
import { asTyped, blankForm, type Form, fieldOf } from "../create/request";
import { useCreate } from "../create/useCreate";
import { useDestination } from "../create/usePreview";
import { Problem, Warnings } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { TextField } from "../kit/Field";
import { createStore, recall, remember, useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import { Steps, Waiting } from "../kit/Waiting";
import { Starting } from "../machines/Progress";
import { type Preset, presetsQuery } from "./data";
import { KeyDialog, needsKey } from "./KeyDialog";

const opened = createStore<Form | null>(null);
const close = () => opened.set(null);

export function openNewAgent(project = ""): void {
  opened.set({ ...blankForm, project: asTyped(project) });
}

export function NewAgent() {
  const form = useStore(opened);
  return form && <Flow initial={form} />;
}

const hasKey = ({ keys }: Preset) => keys.some(({ set }) => set);

function readiness(preset: Preset): string {
  if (preset.keys.length === 0) {
    return "";
  }
  if (hasKey(preset)) {
    return "Has its key";
  }
  return preset.sign_in ? "Needs a sign-in or a key" : "Needs a key";
}

/** In a low window, the end of the dialog is out of sight. */
const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "nearest" });

function Flow({ initial }: { initial: Form }) {
  const [form, setForm] = useState(initial);
  const [chosen, setChosen] = useState(() => recall("preset"));
  const { data: presets, error: unlisted, refetch } = useQuery(presetsQuery);
  const preset = presets?.find(({ name }) => name === chosen) ?? presets?.find(hasKey) ?? presets?.[0];
  const { create, steps, isPending, error: refused, form: sent, machine } = useCreate(close, preset);
  const destination = useDestination(form);
  const [askingKey, setAskingKey] = useState(false);
  useEffect(() => setAskingKey(needsKey(refused)), [refused]);

  const error = sent === form && refused;
  const atFault = fieldOf(error, form);
  const errorAt = (field: keyof Form) => atFault === field && <FieldError error={error} />;
  const set = (field: keyof Form, value: string) => setForm({ ...form, [field]: value });
  const choose = (name: string) => {
    setChosen(name);
    // A new form is no longer the one that was refused.
    setForm({ ...form });
  };
  const start = () => {
    if (preset) {
      setChosen(preset.name);
      remember("preset", preset.name);
      create(form);
    }
  };

  if (askingKey && preset) {
    return <KeyDialog name={preset.name} onClose={() => setAskingKey(false)} onReady={start} />;
  }
  if (isPending) {
    return (
      <Dialog
        key="starting"
        title="Starting the agent"
        onClose={close}
        actions={<Button onClick={close}>Close</Button>}
      >
        <Steps steps={steps} label="Progress" />
        <Starting machine={machine} />
        <p className="soft">It goes on if you close this.</p>
      </Dialog>
    );
  }
  const actions = (
    <>
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!preset}>
        Start agent
      </Button>
    </>
  );
  return (
    <Dialog title="New agent" onClose={close} onSubmit={start} actions={actions}>
      <p className="soft">It works on a draft with its prompts off. Your key stays outside.</p>
      <ProjectField
        recent
        label="Project folder"
        value={form.project}
        error={errorAt("project")}
        onChange={(value) => set("project", value)}
      />
      {unlisted && <Problem error={unlisted} retry={refetch} />}
      {!presets && !unlisted && <Waiting>Listing agents</Waiting>}
      <fieldset className="agent-presets" aria-label="Agent">
        {presets?.map((each) => (
          <label key={each.name} className="choice">
            <input type="radio" name="preset" checked={each === preset} onChange={() => choose(each.name)} />
            <span className="grow wrap">
              <Literal text={each.title} /> <span className="soft">{readiness(each)}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <ProfileField value={form.profile} error={errorAt("profile")} onChange={(name) => set("profile", name)} />
      <TextField
        label="Name"
        placeholder="Optional"
        value={form.name}
        error={errorAt("name")}
        onChange={(event) => set("name", event.target.value)}
      />
      <Warnings warnings={destination?.warnings} />
      {error && !atFault && !needsKey(error) && (
        <div ref={reveal}>
          <Refusal error={error} project={form.project} retry={start} />
        </div>
      )}
    </Dialog>
  );
}
