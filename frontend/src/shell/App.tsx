import "./shell.css";
import { useEffect } from "react";
import { NewAgent } from "../agent/NewAgent";
import { InboxPage } from "../approvals/InboxPage";
import { Prompt } from "../approvals/Prompt";
import { AuditPage } from "../audit/AuditPage";
import { listenForCommands } from "../commands/registry";
import { ConnectPage } from "../connect/ConnectPage";
import { NewSandbox } from "../create/NewSandbox";
import { followManager } from "../data/live";
import { session } from "../data/session";
import { DiskPage } from "../disk/DiskPage";
import { HealthPage } from "../health/HealthPage";
import { ImagesPage } from "../images/ImagesPage";
import { Confirmations } from "../kit/Dialog";
import { useStore } from "../kit/store";
import { Toasts } from "../kit/toast";
import { Waiting } from "../kit/Waiting";
import { AddMachine } from "../machines/AddMachine";
import { MachinesPage } from "../machines/MachinesPage";
import { ProfilesPage } from "../profiles/ProfilesPage";
import { useRoute } from "../routes";
import { SandboxesPage } from "../sandboxes/SandboxesPage";
import { SecretsPage } from "../secrets/SecretsPage";
import { TokensPage } from "../tokens/TokensPage";
import { ToolsPage } from "../tools/ToolsPage";
import { Boundary } from "./Boundary";
import { GlobalCommands } from "./GlobalCommands";
import { Offline } from "./Offline";
import { Replaced } from "./Replaced";
import { Sidebar } from "./Sidebar";
import { SignedOut } from "./SignedOut";

export function App() {
  const current = useStore(session);
  return (
    <div className="window">
      {current.state === "opening" && <Waiting>Connecting to the manager</Waiting>}
      {current.state === "closed" && <SignedOut why={current.why} />}
      {current.state === "open" && <Shell />}
      <Toasts />
    </div>
  );
}

const pages = new Map([
  ["inbox", InboxPage],
  ["connect", ConnectPage],
  ["profiles", ProfilesPage],
  ["secrets", SecretsPage],
  ["tools", ToolsPage],
  ["images", ImagesPage],
  ["tokens", TokensPage],
  ["audit", AuditPage],
  ["machines", MachinesPage],
  ["disk", DiskPage],
  ["health", HealthPage],
]);

function Shell() {
  useEffect(followManager, []);
  useEffect(listenForCommands, []);
  const [first = ""] = useRoute().parts;
  const page = pages.has(first) ? first : "sandboxes";
  const Shown = pages.get(page) ?? SandboxesPage;
  return (
    <div className="shell">
      <Sidebar page={page} />
      <main className="pane">
        <Offline />
        <Replaced />
        <Boundary key={page}>
          <Shown />
        </Boundary>
      </main>
      <Boundary>
        <Prompt hidden={page === "inbox"} />
      </Boundary>
      <GlobalCommands />
      <NewSandbox />
      <NewAgent />
      <AddMachine />
      <Confirmations />
    </div>
  );
}
