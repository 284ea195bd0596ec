import { useQuery } from "@tanstack/react-query";
import { Check, Keyboard, LogOut, Search } from "lucide-react";
import { approvalsQuery } from "../approvals/data";
import { formatShortcut } from "../commands/keys";
import { runCommand } from "../commands/registry";
import { desktop } from "../desktop";
import { diskQuery } from "../disk/data";
import { useChecks } from "../health/data";
import { IconButton } from "../kit/Button";
import { Menu, MenuItem } from "../kit/Menu";
import { useStore } from "../kit/store";
import { themeChoice } from "../kit/theme";
import { machinesQuery } from "../machines/data";
import { places, themeNames, themes } from "./places";

export function Sidebar({ page }: { page: string }) {
  const choice = useStore(themeChoice);
  return (
    <nav className="sidebar" aria-label="Main">
      <div className="sidebar-brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        <span className="sidebar-label">Draftbox</span>
      </div>
      <button
        type="button"
        className="sidebar-item"
        title={`Search (${formatShortcut("mod+k")})`}
        onClick={() => runCommand("palette.open")}
      >
        <Search aria-hidden />
        <span className="sidebar-label">Search</span>
      </button>
      {places.map(({ id, title, icon: Icon }) => (
        <a
          key={id}
          className="sidebar-item"
          href={`#/${id}`}
          title={title}
          aria-current={id === page ? "page" : undefined}
        >
          <Icon aria-hidden />
          <span className="sidebar-label">{title}</span>
          {id === "inbox" && <InboxMark />}
          {id === "machines" && <MachinesMark />}
          {id === "disk" && <DiskMark />}
          {id === "health" && <HealthMark />}
        </a>
      ))}
      <div className="sidebar-foot">
        <Menu trigger={<IconButton icon={themes[choice].icon} label="Theme" />}>
          {themeNames.map((name) => (
            <MenuItem key={name} icon={themes[name].icon} onSelect={() => themeChoice.set(name)}>
              <span className="grow">{themes[name].title}</span>
              {name === choice && <Check aria-hidden />}
            </MenuItem>
          ))}
        </Menu>
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => runCommand("help.shortcuts")} />
        {!desktop && <IconButton icon={LogOut} label="Sign out" onClick={() => runCommand("session.end")} />}
      </div>
    </nav>
  );
}

function InboxMark() {
  const waiting = useQuery(approvalsQuery("waiting")).data?.length ?? 0;
  const missed = useQuery(approvalsQuery("missed")).data?.length ?? 0;
  return waiting + missed > 0 && <span className={waiting > 0 ? "badge warn" : "badge"}>{waiting + missed}</span>;
}

function MachinesMark() {
  const states = useQuery(machinesQuery).data?.map(({ state }) => state) ?? [];
  if (states.includes("broken")) {
    return <span className="dot bad" role="img" aria-label="One could not start" />;
  }
  return states.includes("unreachable") && <span className="dot warn" role="img" aria-label="One does not answer" />;
}

function DiskMark() {
  const alert = useQuery(diskQuery).data?.alerts[0];
  return alert && <span className="dot warn" role="img" aria-label="Has an alert" />;
}

function HealthMark() {
  const statuses = useChecks()?.map((check) => check.status) ?? [];
  if (statuses.includes("fail")) {
    return <span className="dot bad" role="img" aria-label="A check fails" />;
  }
  return statuses.includes("warn") && <span className="dot warn" role="img" aria-label="A check warns" />;
}
