import { ArrowLeft, Equal, RefreshCw } from "lucide-react";
import { memo, type ReactNode, type Ref, useImperativeHandle } from "react";
import { type FileProps, useBrowse } from "../changes/browse";
import { FileBody } from "../changes/FileBody";
import { FileHeader } from "../changes/FileHeader";
import { Notes } from "../changes/Notes";
import { Panes, Toolbar } from "../changes/Panes";
import { useCommands } from "../commands/registry";
import type { Sandbox } from "../data/queries";
import { Failure } from "../files/Failure";
import { IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { visible } from "../kit/format";
import { Waiting } from "../kit/Waiting";
import { navigate, sandboxRoute } from "../routes";
import type { useComparison } from "./comparison";

type Comparison = ReturnType<typeof useComparison>;

/** Says what is compared, between the way back and a refresh. */
export function CompareBar({ sandbox, refresh, children }: { sandbox: Sandbox; refresh(): void; children: ReactNode }) {
  const back = () => navigate(sandboxRoute(sandbox.name, "snapshots"));
  useCommands([
    { id: "snapshot.back", title: "Back to the snapshots", group: "Snapshots", keys: ["u"], run: back },
    { id: "snapshot.refresh", title: "Compare again", group: "Snapshots", keys: ["r"], run: refresh },
  ]);
  return (
    <div className="toolbar snapshots-bar">
      <IconButton icon={ArrowLeft} label="Back to the snapshots" onClick={back} />
      <div className="row grow">{children}</div>
      <IconButton icon={RefreshCw} label="Compare again" onClick={() => refresh()} />
    </div>
  );
}

export interface DifferenceHandle {
  show(path: string): void;
}

interface DifferenceProps {
  comparison: Comparison;
  treeless?: boolean;
  /** Stands in its toolbar. */
  children?: ReactNode;
  ref?: Ref<DifferenceHandle>;
}

/** A diff that is only read. */
export function Difference({ comparison: { data, error, refetch }, ...rest }: DifferenceProps) {
  if (error) {
    return <Failure error={error} retry={refetch} />;
  }
  if (!data) {
    return <Waiting>Comparing the two</Waiting>;
  }
  if (data.changes.length === 0) {
    return (
      <Empty icon={Equal} title="No difference">
        The two hold the same files. Homes and files that git ignores are not compared.
      </Empty>
    );
  }
  return <Files key={data.source.id} {...data} {...rest} />;
}

export function Files({
  source,
  changes,
  treeless,
  children,
  ref,
  noun = "difference",
}: NonNullable<Comparison["data"]> & Omit<DifferenceProps, "comparison"> & { noun?: string }) {
  const browse = useBrowse(source, changes, { treeless });
  useImperativeHandle(ref, () => ({ show: (path) => browse.show(browse.changes.find((each) => each.path === path)) }));
  return (
    <>
      <Toolbar browse={browse} noun={noun}>
        {children}
      </Toolbar>
      <Panes browse={browse}>{(file) => <File {...file} />}</Panes>
    </>
  );
}

const File = memo(({ collapsed, onToggle, ...body }: FileProps) => (
  <article aria-label={visible(body.change.path)}>
    <FileHeader change={body.change} collapsed={collapsed} onToggle={onToggle} />
    {!collapsed && <Notes change={body.change} />}
    {!collapsed && <FileBody {...body} />}
  </article>
));
