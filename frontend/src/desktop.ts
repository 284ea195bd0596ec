// What draftbox-app adds to the page. In a browser there is none of it.
import { type ClientOptions, DraftboxError } from "@draftbox/sdk";

interface Bindings {
  Connect(start: boolean): Promise<ClientOptions>;
  PickFolder(start: string): Promise<string>;
  OpenExternal(url: string): Promise<void>;
  InitialRoute(): Promise<string>;
  SetFocused(focused: boolean): Promise<void>;
}

declare global {
  interface Window {
    go?: { main?: { Desktop?: Bindings } };
    runtime?: { EventsOn(name: string, listener: (value: string) => void): () => void };
  }
}

export const desktop = window.go?.main?.Desktop;

/** Listens to the app's menus ("command") or to a second launch ("route"). */
export function onDesktop(name: "command" | "route", listener: (value: string) => void): () => void {
  return window.runtime?.EventsOn(name, listener) ?? (() => {});
}

/** Tells the app whether the user is at its window, where the prompt makes a notification needless. */
export function reportFocus(): void {
  const report = () => void desktop?.SetFocused(document.hasFocus());
  addEventListener("focus", report);
  addEventListener("blur", report);
  report();
}

/** Turns what a binding rejects with back into the manager's error. */
export function desktopError(thrown: unknown): DraftboxError {
  const text = thrown instanceof Error ? thrown.message : String(thrown);
  try {
    return new DraftboxError(JSON.parse(text));
  } catch {
    return new DraftboxError({ status: 0, code: "unavailable", detail: text, hint: "Run `draftbox doctor`." });
  }
}

/** Opens a web address in the user's browser, and nothing of any other kind. */
export function openExternal(url: string): void {
  if (!/^https?:\/\//i.test(url)) {
    return;
  }
  if (desktop) {
    void desktop.OpenExternal(url);
  } else {
    window.open(url, "_blank", "noopener,noreferrer");
  }
}
