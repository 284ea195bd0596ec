import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Command as Menu } from "cmdk";
import { CornerLeftUp, Folder, FolderGit2, House } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { isMac } from "../commands/keys";
import { Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { driveIn, isWindowsPath } from "../kit/hostPaths";
import { Literal, Prose } from "../kit/Text";
import { folderQuery, useShortPath } from "./projects";

interface FolderBrowserProps {
  start: string;
  onChoose(path: string): void;
  onClose(): void;
}

/** Stands in for the system's folder picker, which tells a web page no path. */
export function FolderBrowser({ start, onChoose, onClose }: FolderBrowserProps) {
  const [trail, setTrail] = useState(["~", start || "~"]);
  const [filter, setFilter] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const short = useShortPath();
  const path = trail.at(-1) ?? "~";
  const { data, error, isPlaceholderData } = useQuery({ ...folderQuery(path), placeholderData: keepPreviousData });
  const folder = error ? undefined : data;
  const above = folder ? folder.parent : trail.at(-2);

  const go = (next: string | undefined) => {
    if (next && !isPlaceholderData) {
      setTrail([path, next]);
      setFilter("");
    }
    field.current?.focus();
  };
  const usable = folder && !folder.refusal && !isPlaceholderData;
  const choose = () => usable && onChoose(folder.path);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) {
      event.preventDefault();
      choose();
    } else if (event.key === "Backspace" && filter === "" && !event.repeat) {
      go(above);
    }
  };
  // No folder lies above the drives of Windows, so another is reached by its letter.
  const hasDrives = isWindowsPath(useQuery(folderQuery("~")).data?.path ?? "");
  const drive = hasDrives && driveIn(filter);
  const found = drive
    ? [{ name: drive, path: drive, git: false }]
    : (folder?.folders.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase())) ?? []);
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" disabled={!usable} onClick={choose}>
        Choose this folder
      </Button>
    </>
  );
  return (
    <Dialog title="Choose a folder" onClose={onClose} actions={actions}>
      <div className="create-browser">
        {/* A new one for each folder, since it selects nothing when all its items are replaced. */}
        <Menu
          key={folder?.path}
          className="section"
          label="Filter folders"
          shouldFilter={false}
          vimBindings={false}
          loop
        >
          <Menu.Input
            ref={field}
            autoFocus
            className="input"
            placeholder="Filter folders"
            value={filter}
            onValueChange={setFilter}
            onKeyDown={onKeyDown}
          />
          <div className="create-folders card">
            {error && <Problem error={error} />}
            {!error && found.length === 0 && (
              <p className="soft">
                {!folder ? "Listing folders…" : filter ? "Nothing matches." : "No folders in here."}
              </p>
            )}
            <Menu.List label="Folders" hidden={found.length === 0}>
              {found.map(({ name, path: inner, git }) => (
                <Menu.Item key={inner} className="menu-item" value={JSON.stringify(inner)} onSelect={() => go(inner)}>
                  {git ? <FolderGit2 aria-hidden /> : <Folder aria-hidden className="soft" />}
                  <span className="grow clip">
                    <Literal text={name} />
                  </span>
                  {git && <span className="badge">git</span>}
                </Menu.Item>
              ))}
            </Menu.List>
          </div>
        </Menu>
        <div className="row create-place">
          <IconButton icon={CornerLeftUp} label="Up" disabled={!above} onClick={() => go(above)} />
          <IconButton icon={House} label="Home" onClick={() => go("~")} />
          <code className="grow wrap" role="status">
            <Literal text={short(folder?.path ?? path)} />
          </code>
        </div>
      </div>
      {hasDrives && <p className="soft">For another drive, type its letter and a colon.</p>}
      {folder?.truncated && (
        <p className="soft">Only the first 1,000 are listed. For another, type its path instead.</p>
      )}
      {folder?.refusal && (
        <p className="soft wrap">
          <Prose text={`${folder.refusal.detail.replace(folder.path, "this folder")}.`} />
        </p>
      )}
      <p className="soft create-keys">
        <kbd>Enter</kbd> opens <kbd>Backspace</kbd> goes up <kbd>{isMac ? "⌘" : "Ctrl+"}Enter</kbd> chooses
      </p>
    </Dialog>
  );
}
