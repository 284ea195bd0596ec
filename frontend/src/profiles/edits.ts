// Unsaved text, which outlives a change of page and a reload. It can hold secrets, so it does not outlive the tab.
import { createStore } from "../kit/store";

export interface Edit {
  name: string;
  yaml: string;
  /** The text that the edit began with. */
  before: string;
}

/** Stands for the profile that has no name yet. No real name has a plus. */
export const fresh = "+new";

const key = "draftbox.v1.profile-edits";

function load(): ReadonlyMap<string, Edit> {
  try {
    const kept = new Map<string, Edit>(JSON.parse(sessionStorage.getItem(key) ?? "[]"));
    const whole = ({ name, yaml, before }: Edit) => [name, yaml, before].every((text) => typeof text === "string");
    return new Map([...kept].filter(([, edit]) => whole(edit)));
  } catch {
    return new Map();
  }
}

export const edits = createStore(load());

export function setEdit(id: string, edit: Edit | null): void {
  const next = new Map(edits.get());
  edit ? next.set(id, edit) : next.delete(id);
  edits.set(next);
  try {
    sessionStorage.setItem(key, JSON.stringify([...next]));
  } catch {
    // Storage may be full or turned off. The text then lasts until a reload.
  }
}

export function isChanged(id: string, edit: Edit): boolean {
  return edit.yaml !== edit.before || (id === fresh && edit.name !== "");
}
