// A sandbox's terminals, and what can be done to them. It outlives the tab, as the terminals do.
import { queryOptions } from "@tanstack/react-query";
import { terminalEnv, titleOfRun } from "../agent/data";
import { pathOf, queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { confirm } from "../kit/Dialog";
import { count, formatCommand, visible } from "../kit/format";
import { baseName } from "../kit/hostPaths";
import { createStore, recall, remember, type Store } from "../kit/store";
import { announceFailure } from "../kit/toast";
import * as layouts from "./layout";
import { acquire, discard, screenOf } from "./pool";
import type { Run, Screen, ScreenOptions } from "./screen";

const maxRemembered = 200;

function rememberedLayouts(): [string, unknown][] {
  return Object.entries(recall("terminals") ?? {});
}

export function runQuery(id: string) {
  return queryOptions({
    queryKey: ["terminal-run", id],
    queryFn: () => body(api().GET("/v1/runs/{id}", { params: { path: { id } } })),
    // Its stream tells of its end.
    staleTime: Number.POSITIVE_INFINITY,
  });
}

export function paneFor(run: Run, origin: layouts.Pane["origin"]): layouts.Pane {
  return { run: run.id, title: (titleOfRun(run.id) ?? formatCommand(run.command)).slice(0, 200), origin };
}

/** After `exec`, a terminal's first process is another program, or a shell that runs a script. */
function isPrompt([program = "", ...args]: string[]): boolean {
  const shell = /^-?((a|ba|da|z|k|mk|c|tc|ya|pw|xon)?sh|fish|nu|elvish)$/;
  return shell.test(baseName(program)) && args.every((arg) => arg.startsWith("-"));
}

export class Desk {
  readonly layout: Store<layouts.Layout>;
  /** Counts the shells that are being started. */
  readonly starting = createStore(0);
  /** Why the last one did not start. */
  readonly failure = createStore<unknown>(undefined);
  /** Runs that have been told to end. */
  readonly ending = createStore<string[]>([]);
  /** The run whose pane is to take the keys. */
  readonly wantsKeys = createStore("");
  readonly #sandbox: { id: string };

  constructor(id: string) {
    this.#sandbox = { id };
    this.layout = createStore(layouts.parseLayout(rememberedLayouts().find(([key]) => key === id)?.[1]));
  }

  change(edit: (layout: layouts.Layout) => layouts.Layout): void {
    const [old, { id }] = [this.layout.get(), this.#sandbox];
    const next = edit(old);
    if (JSON.stringify(next) === JSON.stringify(old)) {
      return;
    }
    this.layout.set(next);
    const all = [...rememberedLayouts().filter(([key]) => key !== id), [id, next]];
    remember("terminals", Object.fromEntries(all.slice(-maxRemembered)));
    for (const { run } of layouts.panesOf(...old.tabs)) {
      if (!layouts.tabOf(next, run)) {
        discard(run);
      }
    }
  }

  screen(run: Run, options: ScreenOptions): Screen {
    return acquire(run, { ...options, onEnd: (ended) => this.#ended(ended) });
  }

  /** Gives the current pane the keys, once it is on the page. */
  focus(): void {
    this.wantsKeys.set(this.layout.get().current);
  }

  select(run: string): void {
    this.change((layout) => layouts.select(layout, run));
  }

  step(by: 1 | -1): void {
    const { tabs, current } = this.layout.get();
    const panes = layouts.panesOf(...tabs);
    this.select(panes.at((panes.findIndex(({ run }) => run === current) + by) % panes.length)?.run ?? "");
    this.focus();
  }

  async newShell(place?: layouts.Place): Promise<void> {
    const { rows, cols } = screenOf(this.layout.get().current)?.terminal ?? {};
    this.failure.set(undefined);
    this.starting.set(this.starting.get() + 1);
    try {
      const shell = { shell: true, tty: true, stdin: true, env: terminalEnv, rows, cols };
      const params = { path: pathOf(this.#sandbox) };
      const run = await body(api().POST("/v1/sandboxes/{name}/runs", { params, body: shell }));
      this.screen(run, { fresh: true });
      this.change((layout) => {
        const title = layouts.nextShellTitle(place?.how === "instead" ? layouts.remove(layout, place.run) : layout);
        return layouts.add(layout, { run: run.id, title, origin: "own" }, place);
      });
      this.focus();
    } catch (error) {
      this.failure.set(error);
    } finally {
      this.starting.set(this.starting.get() - 1);
    }
  }

  /** Shows a run, in the pane that it has or else in a new tab. */
  async watch(id: string): Promise<void> {
    try {
      const pane = paneFor(await queryClient.fetchQuery(runQuery(id)), "watched");
      this.change((layout) => (layouts.tabOf(layout, id) ? layouts.select(layout, id) : layouts.add(layout, pane)));
      this.focus();
    } catch (error) {
      announceFailure(error);
    }
  }

  /** Ends the shells that were started here, and only hides the rest. */
  async close(part: layouts.Part): Promise<void> {
    const panes = layouts.panesOf(part);
    const shells = panes.filter(({ run, origin }) => origin === "own" && !screenOf(run)?.status.get().ended);
    try {
      const busy = await this.#programsOf(shells.map(({ run }) => run));
      const names = [...new Set(busy)].slice(0, 5).join(", ");
      const consequence = `This ends ${count(busy.length, "process", "processes")}: ${names}.`;
      const question = { title: "Close this terminal?", body: consequence, action: "Close", danger: true };
      if (busy.length > 0 && !(await confirm(question))) {
        return;
      }
      for (const { run } of panes) {
        this.change((layout) => ({ ...layouts.remove(layout, run), hidden: [...layout.hidden, run] }));
      }
      this.#passKeys();
      await Promise.all(shells.map(({ run }) => this.#end(run, busy.length === 0)));
    } catch (error) {
      announceFailure(error);
    }
  }

  async endRun({ run, title }: layouts.Pane): Promise<void> {
    const consequence = `This ends ${visible(title)} and all that it started. Whoever waits for it is told that it was killed.`;
    if (await confirm({ title: "End this run?", body: consequence, action: "End run", danger: true })) {
      await this.#end(run, false).catch(announceFailure);
    }
  }

  /** Keys that were meant for a shell that has gone must not reach an agent, or the CLI's run. */
  #passKeys(): void {
    const { tabs, current } = this.layout.get();
    if (layouts.panesOf(...tabs).some(({ run, origin }) => run === current && origin === "own")) {
      this.focus();
    }
  }

  /** Names the processes of these runs, but for the shells themselves. */
  async #programsOf(runs: string[]): Promise<string[]> {
    const params = { path: pathOf(this.#sandbox) };
    const all = runs.length > 0 ? await body(api().GET("/v1/sandboxes/{name}/processes", { params })) : [];
    return runs
      .flatMap((id) =>
        all
          .filter(({ run }) => run === id)
          .toSorted((a, b) => a.pid - b.pid)
          .filter(({ command }, i) => i > 0 || !isPrompt(command)),
      )
      .map(({ command }) => visible(baseName(command[0] ?? "")).slice(0, 40));
  }

  async #end(id: string, idleShell: boolean): Promise<void> {
    const params = { path: { id } };
    this.ending.set([...this.ending.get().slice(-100), id]);
    try {
      if (idleShell) {
        // A shell ignores TERM. On HUP it saves its history and leaves.
        await api().POST("/v1/runs/{id}/signal", { params, body: { signal: "HUP" } });
      }
      await api().POST("/v1/runs/{id}/kill", { params });
    } catch (error) {
      this.ending.set(this.ending.get().filter((run) => run !== id));
      throw error;
    }
  }

  #ended({ id, exit_code, reason }: Run): void {
    const pane = layouts.panesOf(...this.layout.get().tabs).find(({ run }) => run === id);
    if (pane?.origin === "own" && exit_code === 0 && reason === "exited") {
      const withKeys = layouts
        .panesOf(layouts.tabOf(this.layout.get(), id) ?? pane)
        .find(({ run }) => screenOf(run)?.terminal.textarea === document.activeElement);
      this.change((layout) => ({ ...layouts.remove(layout, id), hidden: [...layout.hidden, id] }));
      this.ending.set([...this.ending.get().slice(-100), id]);
      if (withKeys?.run === id) {
        this.#passKeys();
      } else if (withKeys) {
        this.focus();
      }
    }
  }
}

const desks = new Map<string, Desk>();

export function deskOf(sandboxId: string): Desk {
  const desk = desks.get(sandboxId) ?? new Desk(sandboxId);
  desks.set(sandboxId, desk);
  return desk;
}
