import type { Schemas } from "@draftbox/sdk";
import { announce, withdraw } from "../kit/toast";
import { navigate, sandboxRoute } from "../routes";

/** Tells of an agent that has finished. While the app's window is not in front, app/notices.go does too. */
export function tellOfAgent({ type, sandbox = "", sandbox_id: id }: Schemas["Event"]): void {
  const topic = `agent ${id}`;
  if (type === "agent.finished") {
    const run = () => navigate(sandboxRoute(sandbox, "changes"));
    announce(`The agent in \`${sandbox}\` has finished`, { label: "Review", topic, run });
  } else if (type === "agent.working" || type === "sandbox.removed") {
    withdraw(topic);
  }
}
