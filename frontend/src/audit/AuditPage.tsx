import "./audit.css";
import type { Schemas } from "@draftbox/sdk";
import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Download, RefreshCw, ShieldCheck } from "lucide-react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { api, body } from "../data/session";
import { canDownload, save } from "../files/download";
import { Banner, Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { count, formatTime } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { useStore } from "../kit/store";
import { Prose } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { Waiting } from "../kit/Waiting";
import { Entries } from "./Entries";

const pageSize = 100;

async function exportLog(format: "jsonl" | "report"): Promise<void> {
  const { response } = await api().GET("/v1/audit/export", { params: { query: { format } }, parseAs: "stream" });
  await save(response, `draftbox-audit.${format === "jsonl" ? "jsonl" : "txt"}`, "use `draftbox audit export`");
}

export function AuditPage() {
  const log = useInfiniteQuery({
    queryKey: ["audit"],
    queryFn: ({ pageParam: before }) =>
      body(api().GET("/v1/audit", { params: { query: { before, limit: pageSize } } })),
    initialPageParam: 0,
    getNextPageParam: (page) => (page.length < pageSize ? undefined : page.at(-1)?.seq),
    // It holds still while it is read.
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const check = useMutation({ mutationFn: () => body(api().POST("/v1/audit/verify")) });
  const online = useStore(connected);
  const verify = () => check.isPending || check.mutate();
  const refresh = () => void log.refetch();
  useCommands([
    { id: "audit.verify", title: "Verify the audit log", group: "Audit", keys: ["v"], run: verify },
    { id: "audit.refresh", title: "Show newer entries", group: "Audit", keys: ["r"], run: refresh },
  ]);
  return (
    <div className="pane">
      <header className="title-bar">
        <h1 className="grow">Audit</h1>
        <IconButton icon={RefreshCw} label="Show newer entries" onClick={refresh} />
        {canDownload && (
          <Menu trigger={<Button icon={Download}>Export</Button>}>
            <MenuItem onSelect={() => exportLog("report").catch(announceFailure)}>As a report</MenuItem>
            <MenuItem onSelect={() => exportLog("jsonl").catch(announceFailure)}>As JSON Lines</MenuItem>
          </Menu>
        )}
        <Button icon={ShieldCheck} aria-busy={check.isPending} onClick={verify}>
          {check.isPending ? "Verifying…" : "Verify"}
        </Button>
      </header>
      {check.error && <Problem flush error={check.error} />}
      {check.data && <Verdict verdict={check.data} time={check.submittedAt} />}
      {log.error && online && <Problem flush error={log.error} retry={refresh} />}
      {log.isPending && <Waiting>Reading the audit log</Waiting>}
      {log.data && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <div className="scroll" tabIndex={0}>
          <div className="stack audit-sheet">
            {!canDownload && <CommandLine text="draftbox audit export" />}
            <Entries entries={log.data.pages.flat()} />
            {log.hasNextPage && <Button onClick={() => log.isFetching || log.fetchNextPage()}>Show older</Button>}
          </div>
        </div>
      )}
    </div>
  );
}

function Verdict({ verdict: { ok, entries, hash, faults }, time }: { verdict: Schemas["AuditVerdict"]; time: number }) {
  if (ok) {
    return (
      <Banner flush title={`The log was intact at ${formatTime(time)}, with ${count(entries, "entry", "entries")}`}>
        The last hash vouches for all before it: <code>{hash}</code>
      </Banner>
    );
  }
  return (
    <Banner flush tone="bad" title="The log is not as it was written">
      {faults.map(({ seq, message }) => (
        <p key={seq + message}>
          <Prose text={message} />
        </p>
      ))}
    </Banner>
  );
}
