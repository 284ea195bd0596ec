// Keeps the cache in step with the manager's events, and tells whether the manager is there.
import { type EventHandlers, followEvents } from "@draftbox/sdk";
import type { Query } from "@tanstack/react-query";
import { tellOfAgent } from "../agent/finished";
import { createStore } from "../kit/store";
import { doctorQuery, infoQuery, queryClient } from "./queries";
import { connection } from "./session";

export const connected = createStore(true);

/** An agent can end hundreds of runs a second, so their events are taken together. */
const pause = 300;

export function followManager(): () => void {
  const stale = new Set<Query>();
  let timer: ReturnType<typeof setTimeout> | undefined;

  const flush = () => {
    timer = stale.size > 0 ? setTimeout(flush, pause) : undefined;
    // A fetch that is under way may be older than the event. Cancelling it could starve a slow one.
    const due = new Set([...stale].filter((query) => query.state.fetchStatus === "idle"));
    void queryClient.invalidateQueries({ predicate: (query) => due.has(query) });
    for (const query of due) {
      stale.delete(query);
    }
  };
  const mark = (...queryKey: string[]) => {
    for (const query of queryClient.getQueryCache().findAll({ queryKey })) {
      stale.add(query);
    }
    timer ??= setTimeout(flush);
  };

  const markDecisions = () => {
    mark("approvals");
    mark("grants");
  };

  const handlers: EventHandlers = {
    onOpen() {
      const wasAway = !connected.get();
      connected.set(true);
      wasAway ? mark() : mark("sandboxes");
      // A tab may have been fetched before the events began.
      mark("sandbox");
      mark("machines");
      mark("images");
      mark("tools");
      markDecisions();
    },
    onClose() {
      connected.set(false);
      // Only a request can tell a lost manager from a revoked token.
      void queryClient.refetchQueries(infoQuery);
    },
    onEvent(event) {
      const { type, sandbox_id: id = "" } = event;
      if (type === "gap") {
        return mark();
      }
      mark("sandbox", id);
      tellOfAgent(event);
      // Secrets and images name the sandboxes that have them.
      if (/^(secret|sandbox)\./.test(type)) {
        mark("secrets");
      }
      if (/^(image|setup|sandbox)\./.test(type)) {
        mark("images");
      }
      if (/^(tool|sandbox)\./.test(type) && type !== "tool.invoked") {
        mark("tools");
      }
      if (type.startsWith("secret.")) {
        mark("presets");
      }
      // Machines count their sandboxes.
      if (/^(machine|sandbox)\./.test(type)) {
        mark("machines");
      }
      // What failed meanwhile is asked again. Keys go by sandbox, and the event names none.
      if (type === "machine.reached") {
        mark("sandbox");
      }
      if (/^machine\.(added|started|reached|removed)$/.test(type)) {
        // Checks that pass stay true, and are a trial sandbox's worth of work.
        queryClient.getQueryData(doctorQuery.queryKey)?.some(({ status }) => status !== "ok") && mark("doctor");
        mark("disk");
        mark("preview");
      }
      // A sandbox takes its approvals and grants with it.
      if (/^(approval|grant|sandbox)\./.test(type)) {
        markDecisions();
      }
      if (!/^(run|net|port|action|approval|grant|tool)\./.test(type)) {
        mark("sandboxes");
        mark("overview");
      }
    },
  };
  const watch = async () => (await queryClient.ensureQueryData(infoQuery)).role === "owner";
  const stop = followEvents(connection, handlers, { watch });
  return () => {
    clearTimeout(timer);
    stop();
  };
}
