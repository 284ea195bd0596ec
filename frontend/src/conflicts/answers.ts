// How the user has answered each conflict. It outlives the file's place on the screen, and serves apply and sync alike.
import type { Schemas } from "@draftbox/sdk";
import { createStore, type Store, useStore } from "../kit/store";
import type { Choices } from "./merge";

export type Resolution = Schemas["Resolution"];
type Change = Schemas["Change"];

export interface Answer {
  choices: Choices;
  /** Absent until all of the file is settled. */
  resolution?: Resolution;
}

type Answers = ReadonlyMap<string, Answer>;

const stores = new Map<string, Store<Answers>>();

function storeOf(id: string): Store<Answers> {
  const store = stores.get(id) ?? createStore<Answers>(new Map());
  stores.set(id, store);
  return store;
}

export const useAnswers = (id: string) => useStore(storeOf(id));

export function answer(id: string, path: string, given: Answer): void {
  storeOf(id).set(new Map(storeOf(id).get()).set(path, given));
}

/** An answer holds only for the revision that it was given to. */
export function resolutionOf(answers: Answers, { path, revision, conflict }: Change): Resolution | undefined {
  const resolution = answers.get(path)?.resolution;
  return conflict && resolution?.revision === revision ? resolution : undefined;
}

export function resolutionsFor(id: string, changes: Change[]): Resolution[] {
  return changes.flatMap((change) => resolutionOf(storeOf(id).get(), change) ?? []);
}

export function forgetAnswers(id: string, settled: Resolution[]): void {
  const paths = new Set(settled.map(({ path }) => path));
  storeOf(id).set(new Map([...storeOf(id).get()].filter(([path]) => !paths.has(path))));
}
