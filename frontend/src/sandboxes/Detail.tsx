import { useQuery } from "@tanstack/react-query";
import { Tabs } from "radix-ui";
import { type ComponentType, useEffect } from "react";
import { ActivityTab } from "../activity/ActivityTab";
import { AgentBar } from "../agent/AgentBar";
import { ChangesTab } from "../changes/ChangesTab";
import { useCommands } from "../commands/registry";
import { overviewQuery, type Sandbox, useGlance } from "../data/queries";
import { FilesTab } from "../files/FilesTab";
import { Banner } from "../kit/Banner";
import { Prose } from "../kit/Text";
import { holderOf, isOff, machinesQuery, useMachine } from "../machines/data";
import { NeedsMachine } from "../machines/NeedsMachine";
import { Starting, Trouble } from "../machines/Progress";
import { NetworkTab } from "../network/NetworkTab";
import { ResourcesTab } from "../resources/ResourcesTab";
import { navigate, sandboxRoute, type Tab, tabs, useRoute } from "../routes";
import { SettingsTab } from "../settings/SettingsTab";
import { Boundary } from "../shell/Boundary";
import { SnapshotsTab } from "../snapshots/SnapshotsTab";
import { TerminalsTab } from "../terminal/TerminalsTab";
import { Header } from "./Header";
import { tabToOpen, visit } from "./visits";

const panels: Record<Exclude<Tab, "terminals">, ComponentType<{ sandbox: Sandbox }>> = {
  changes: ChangesTab,
  files: FilesTab,
  snapshots: SnapshotsTab,
  resources: ResourcesTab,
  activity: ActivityTab,
  network: NetworkTab,
  settings: SettingsTab,
};

const titleOf = (tab: Tab) => tab.charAt(0).toUpperCase() + tab.slice(1);

export function Detail({ sandbox, tab: asked }: { sandbox: Sandbox; tab: string | undefined }) {
  const glance = useGlance(sandbox);
  const isPending = [useQuery(overviewQuery).isPending, useQuery(machinesQuery).isPending].includes(true);
  const machine = useMachine(holderOf(sandbox));
  // Merely coming to a sandbox must not boot its machine.
  const first = isOff(machine) ? "terminals" : tabToOpen(sandbox, glance);
  const tab = tabs.find((each) => each === asked) ?? (isPending ? undefined : first);
  const { query } = useRoute();
  // These read from the machine even while the sandbox is stopped.
  const onMachine = tab === "changes" || (tab === "snapshots" && (query.has("from") || query.has("with")));
  const { id, name } = sandbox;
  useEffect(() => {
    if (tab) {
      visit({ id }, tab);
    }
    if (tab && tab !== asked) {
      navigate(sandboxRoute(name, tab), { replace: true });
    }
  }, [id, name, tab, asked]);

  const show = (next: Tab) => navigate(sandboxRoute(name, next));
  useCommands([
    {
      id: "terminal.new",
      title: "New terminal",
      group: "Terminal",
      keys: ["t", "mod+enter"],
      run: () => navigate(sandboxRoute(name, "terminals", { new: "1" })),
    },
    ...tabs.map((each, i) => ({
      id: `tab.${each}`,
      title: `Show ${titleOf(each)}`,
      group: "Go to",
      keys: [`${i + 1}`, `mod+${i + 1}`],
      run: () => show(each),
    })),
  ]);

  if (sandbox.state === "unknown") {
    const fix = `Its files are in \`guest/sandboxes/${id}\` of Draftbox's state folder. Copy what you need, then remove it.`;
    return (
      <>
        <Header sandbox={sandbox} />
        <Banner flush tone="warn" title="The database does not know this draft">
          <Prose text={fix} />
        </Banner>
      </>
    );
  }
  const counts: Partial<Record<Tab, number>> = { changes: glance?.summary?.changes };
  const Panel = tab && tab !== "terminals" && panels[tab];
  return (
    <Tabs.Root className="pane" value={tab ?? ""} onValueChange={(next) => show(next as Tab)} activationMode="manual">
      <Header sandbox={sandbox} />
      {sandbox.agent && <AgentBar sandbox={sandbox} agent={sandbox.agent} tab={tab} />}
      <Tabs.List className="sandbox-tabs" aria-label="Views of the sandbox">
        {tabs.map((each) => (
          <Tabs.Trigger key={each} value={each}>
            {titleOf(each)}
            {Boolean(counts[each]) && <span className="badge">{counts[each]?.toLocaleString()}</span>}
            {each === "settings" && sandbox.warnings.length > 0 && (
              <span className="dot warn" role="img" aria-label="has warnings" />
            )}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      {machine?.state === "unreachable" && <Trouble flush machine={machine} />}
      {!onMachine && <Starting machine={machine} className="machine-strip" />}
      <Tabs.Content className="pane" value="terminals" tabIndex={-1} forceMount hidden={tab !== "terminals"}>
        <Boundary>
          <TerminalsTab sandbox={sandbox} active={tab === "terminals"} />
        </Boundary>
      </Tabs.Content>
      {Panel && (
        <Tabs.Content key={tab} className="pane" value={tab} tabIndex={-1}>
          <Boundary>
            {onMachine ? (
              <NeedsMachine name={holderOf(sandbox)}>
                <Panel sandbox={sandbox} />
              </NeedsMachine>
            ) : (
              <Panel sandbox={sandbox} />
            )}
          </Boundary>
        </Tabs.Content>
      )}
    </Tabs.Root>
  );
}
