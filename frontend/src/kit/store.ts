// State that lives outside components. What the manager knows belongs in the query cache instead.
import { useSyncExternalStore } from "react";

export interface Store<T> {
  get(): T;
  set(value: T): void;
  subscribe(changed: () => void): () => void;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      if (!Object.is(value, next)) {
        value = next;
        for (const changed of [...listeners]) {
          changed();
        }
      }
    },
    subscribe(changed) {
      listeners.add(changed);
      return () => listeners.delete(changed);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

const prefix = "draftbox.v1.";

/** Reads what {@link remember} kept. The caller checks its shape. */
export function recall(key: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(prefix + key) ?? "null");
  } catch {
    return null;
  }
}

/** Keeps a value across reloads, or with null forgets it. */
export function remember(key: string, value: unknown): void {
  try {
    if (value === null) {
      localStorage.removeItem(prefix + key);
    } else {
      localStorage.setItem(prefix + key, JSON.stringify(value));
    }
  } catch {
    // Storage may be full or turned off. The value then lasts until a reload.
  }
}

/** A remembered choice. The first is the default. */
export function createChoice<const T extends string>(key: string, choices: readonly [T, ...T[]]): Store<T> {
  const kept = recall(key);
  const store = createStore(choices.find((choice) => choice === kept) ?? choices[0]);
  store.subscribe(() => remember(key, store.get()));
  return store;
}
