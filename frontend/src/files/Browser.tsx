import { useMutation, useQuery } from "@tanstack/react-query";
import { Download, FolderOpen, RotateCw } from "lucide-react";
import { type KeyboardEvent, useEffect, useMemo, useRef } from "react";
import { changesQuery } from "../changes/source";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import type { Sandbox } from "../data/queries";
import { Banner, Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { count } from "../kit/format";
import { useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { Waiting } from "../kit/Waiting";
import { navigate } from "../routes";
import { Breadcrumbs } from "./Breadcrumbs";
import { download, fetchEntry } from "./data";
import { canDownload } from "./download";
import { FileView } from "./FileView";
import { Listing } from "./Listing";
import { isWithin, nameOf, parentsOf, pathRoute, resolvePath, useRoutePath } from "./paths";

const hiddenNamed = 5;

export function Browser({ sandbox }: { sandbox: Sandbox }) {
  const { id, name, hidden, hidden_count: hiddenCount } = sandbox;
  const root = sandbox.project.startsWith("/") ? sandbox.project : "/workspace";
  const path = resolvePath(root, useRoutePath());
  const query = useQuery({
    queryKey: ["file", id, path],
    queryFn: () => fetchEntry(id, path),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const { data: file, error, refetch } = query;

  const changes = useQuery({ ...changesQuery(sandbox), enabled: Boolean(sandbox.project) }).data?.changes;
  const marks = useMemo(() => {
    const marks = new Map(changes?.flatMap((change) => parentsOf(change.path)).map((folder) => [folder, "Changed"]));
    for (const change of changes ?? []) {
      marks.set(change.path, change.status === "A" ? "Added" : "Changed");
    }
    return marks;
  }, [changes]);
  // The list of changes starts nothing, so it is what tells when to look again.
  const revisions = useMemo(
    () => changes?.flatMap((change) => (isWithin(change.path, path) ? change.revision : [])).join(),
    [changes, path],
  );
  const seen = useRef({ path, revisions });
  useEffect(() => {
    if (seen.current.path === path && seen.current.revisions !== undefined && seen.current.revisions !== revisions) {
      void refetch();
    }
    seen.current = { path, revisions };
  }, [path, revisions, refetch]);

  const view = useRef<HTMLDivElement>(null);
  const cameFrom = useRef("");
  const go = (...steps: string[]) => {
    cameFrom.current = steps.join() === ".." ? nameOf(path) : "";
    // What has the focus is about to go. It passes on to what comes.
    view.current?.focus();
    navigate(pathRoute(name, "files", resolvePath(root, path, ...steps)));
  };
  useEffect(() => {
    const handOn = () =>
      document.activeElement === view.current && view.current?.querySelector<HTMLElement>(".scroll")?.focus();
    const observer = new MutationObserver(handOn);
    view.current && observer.observe(view.current, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);
  const canGoUp = path !== "" && path !== "/";
  const onKeyDown = ({ key, altKey, metaKey }: KeyboardEvent) => {
    if (canGoUp && !altKey && !metaKey && (key === "Backspace" || (key === "ArrowLeft" && file?.kind === "folder"))) {
      go("..");
    }
  };

  const saving = useMutation({ mutationFn: () => download(id, path), onError: announceFailure });
  const canSave = canDownload && file?.kind === "file";
  const group = "Files";
  useCommands([
    canGoUp && { id: "files.up", title: "Go to the folder above", group, keys: ["u"], run: () => go("..") },
    { id: "files.refresh", title: "Refresh", group, keys: ["r"], run: () => void refetch() },
    canSave && { id: "files.download", title: "Download", group, keys: ["d"], once: true, run: saving.mutate },
  ]);

  const failed = useStore(connected) && error;
  const shown = failed ? undefined : file;
  return (
    <>
      <div className="toolbar">
        <Breadcrumbs sandbox={sandbox} root={root} path={path} />
        {marks.has(path) && (
          <Button variant="quiet" onClick={() => navigate(pathRoute(name, "changes", path))}>
            Show changes
          </Button>
        )}
        {canSave && (
          <Button icon={Download} disabled={saving.isPending} onClick={() => saving.mutate()}>
            Download
          </Button>
        )}
        <IconButton icon={RotateCw} label="Refresh" onClick={() => refetch()} />
      </div>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the keys that its content leaves */}
      <div className="pane" tabIndex={-1} ref={view} onKeyDown={onKeyDown}>
        {failed && <Problem flush error={error} retry={refetch} />}
        {!file && !failed && <Waiting>Reading the draft</Waiting>}
        {shown?.truncated && (
          <Banner flush title={`Only ${count(shown.entries.length, "entry", "entries")} are listed`}>
            This folder holds more. List them in a terminal.
          </Banner>
        )}
        {shown?.kind === "folder" && shown.entries.length === 0 && (
          <Empty icon={FolderOpen} title="An empty folder">
            What the sandbox writes here will be listed.
          </Empty>
        )}
        {shown && shown.entries.length > 0 && (
          <Listing
            key={path}
            entries={shown.entries}
            from={cameFrom.current}
            markOf={(entry) => marks.get(path ? `${path}/${entry}` : entry)}
            onOpen={go}
          />
        )}
        {shown && shown.kind !== "folder" && (
          <FileView
            key={path}
            sandbox={sandbox}
            path={path}
            entry={shown}
            version={query.dataUpdatedAt}
            onFollow={(target) => go("..", target)}
          />
        )}
      </div>
      {hiddenCount > 0 && (!shown || shown.kind === "folder") && (
        <p className="files-foot soft wrap">
          Hidden from the sandbox: <Literal text={hidden.slice(0, hiddenNamed).join(", ")} />
          {hiddenCount > hiddenNamed && ` and ${(hiddenCount - hiddenNamed).toLocaleString()} more`}
        </p>
      )}
    </>
  );
}
