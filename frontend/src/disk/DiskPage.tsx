import "./disk.css";
import type { Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { RefreshCw, TriangleAlert } from "lucide-react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { Banner } from "../kit/Banner";
import { Button } from "../kit/Button";
import { formatBytes } from "../kit/format";
import { useStore } from "../kit/store";
import { Prose } from "../kit/Text";
import { sandboxRoute } from "../routes";
import { Fetching, Page } from "../shell/Page";
import { CleanUp } from "./CleanUp";
import { diskQuery } from "./data";
import { Limits } from "./Limits";

type Disk = Schemas["Disk"];

export function DiskPage() {
  const query = useQuery({ ...diskQuery, staleTime: 0, refetchInterval: 10_000 });
  const { data: disk, error, refetch } = query;
  const failed = useStore(connected) && error;
  const measure = () => void refetch({ cancelRefetch: false });
  useCommands([{ id: "disk.measure", title: "Measure again", group: "Disk", keys: ["r"], run: measure }]);
  const [alert, ...others] = disk?.alerts ?? [];
  const actions = (
    <Button icon={RefreshCw} onClick={measure}>
      Measure again
    </Button>
  );
  return (
    <Page title="Disk" actions={actions}>
      <Fetching query={query}>Measuring the sandboxes</Fetching>
      {!failed && alert && (
        <Banner tone="warn" title={<Prose text={alert.message} />}>
          {others.map(({ message }) => (
            <p key={message} className="disk-alert">
              <Prose text={message} />
            </p>
          ))}
          <Prose text={alert.hint} />
        </Banner>
      )}
      {disk && (
        <>
          <Total disk={disk} />
          <BySandbox disk={disk} />
          <Limits limits={disk.limits} />
        </>
      )}
      <CleanUp />
    </Page>
  );
}

type Part = [kind: "Writes" | "Snapshots" | "Bases" | "Images", bytes: number];

function Bar({ parts, of }: { parts: Part[]; of: number }) {
  return (
    <div className="disk-bar" aria-hidden>
      {parts.map(
        ([kind, bytes]) =>
          bytes > 0 && <span key={kind} data-kind={kind} style={{ width: `${(100 * bytes) / of}%` }} />,
      )}
    </div>
  );
}

function Total({ disk }: { disk: Disk }) {
  const { total_bytes: total, free_bytes: free, base_bytes, image_bytes, sandboxes, limits } = disk;
  const sum = (key: "write_bytes" | "snapshot_bytes") => sandboxes.reduce((n, each) => n + each[key], 0);
  const parts: Part[] = [
    ["Writes", sum("write_bytes")],
    ["Snapshots", sum("snapshot_bytes")],
    ["Bases", base_bytes],
  ];
  if (image_bytes > 0) parts.push(["Images", image_bytes]);
  const cap = limits.cap_bytes;
  return (
    <section className="section" aria-label="Total">
      <div className="row disk-total">
        <h2 className={cap > 0 && total >= cap ? "bad" : undefined}>{formatBytes(total)}</h2>
        <span className="grow soft">{cap > 0 ? `of a cap of ${formatBytes(cap)}` : "in use, with no cap"}</span>
        <span className="soft">{formatBytes(free)} free on this disk</span>
      </div>
      <Bar parts={parts} of={Math.max(cap, total)} />
      <ul className="row disk-legend">
        {parts.map(([kind, bytes]) => (
          <li key={kind} className="row">
            <span className="disk-key" data-kind={kind} />
            {kind} <span className="soft">{formatBytes(bytes)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function BySandbox({ disk: { sandboxes, limits } }: { disk: Disk }) {
  const totalOf = (each: Schemas["SandboxDisk"]) => each.write_bytes + each.snapshot_bytes;
  const largest = Math.max(...sandboxes.map(totalOf));
  return (
    <section className="section" aria-label="By sandbox">
      <h2>By sandbox</h2>
      <p className="soft">
        {sandboxes.length === 0
          ? "There are no sandboxes. Each will be listed here with what it holds."
          : "Writes are a sandbox's draft, home, caches and /tmp. A project's base is stored once, for all its sandboxes."}
      </p>
      {sandboxes.length > 0 && (
        <table className="table disk-table">
          <thead>
            <tr>
              <th colSpan={2}>Sandbox</th>
              <th className="number">Writes</th>
              <th className="number">Snapshots</th>
              <th className="number">Total</th>
            </tr>
          </thead>
          <tbody>
            {sandboxes.map((each) => (
              <tr key={each.name}>
                <td className="wrap">
                  <div className="row">
                    <a href={`#${sandboxRoute(each.name, "snapshots")}`}>{each.name}</a>
                    {limits.alert_bytes > 0 && totalOf(each) > limits.alert_bytes && (
                      <TriangleAlert className="warn" role="img" aria-label="Over the alert size" aria-hidden={false} />
                    )}
                  </div>
                </td>
                <td>
                  <Bar
                    parts={[
                      ["Writes", each.write_bytes],
                      ["Snapshots", each.snapshot_bytes],
                    ]}
                    of={largest}
                  />
                </td>
                <td className="number soft">{formatBytes(each.write_bytes)}</td>
                <td className="number soft">{formatBytes(each.snapshot_bytes)}</td>
                <td className="number">{formatBytes(totalOf(each))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
