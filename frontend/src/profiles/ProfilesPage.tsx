import "./profiles.css";
import { useQuery } from "@tanstack/react-query";
import { Plus, SearchX } from "lucide-react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import { profilesQuery } from "../data/queries";
import { Problem } from "../kit/Banner";
import { Button, IconButton } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { useStore } from "../kit/store";
import { Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { navigate, useRoute } from "../routes";
import { Detail, type Entry } from "./Detail";
import { beginProfile, filesQuery, profileRoute, refreshProfiles } from "./data";
import { Editor } from "./Editor";
import { edits, fresh, isChanged } from "./edits";

export function ProfilesPage() {
  const [, asked = "standard"] = useRoute().parts;
  const [profiles, files] = [useQuery(profilesQuery), useQuery(filesQuery)];
  const editing = useStore(edits);
  const online = useStore(connected);

  const builtIn: Entry[] = (profiles.data ?? [])
    .filter(({ source }) => source === "built-in")
    .map((profile) => ({ name: profile.name, own: false, profile }));
  const saved: Entry[] = (files.data ?? []).map(({ name, error }) => ({
    name,
    own: true,
    error,
    profile: error ? undefined : profiles.data?.find((profile) => profile.name === name),
  }));
  // A new profile, or one whose file went while it was being edited.
  const unsaved = [...editing.keys()].filter((id) => !saved.some(({ name }) => name === id));
  const own: Entry[] = [...saved, ...unsaved.map((name) => ({ name, own: true }))];
  const all = [...builtIn, ...own];
  const at = all.findIndex(({ name }) => name.toLowerCase() === asked.toLowerCase());
  const chosen = all[at];
  const edit = chosen && editing.get(chosen.name);

  const open = (entry: Entry | undefined) => entry && navigate(profileRoute(entry.name));
  const begin = () => beginProfile();
  useCommands([
    { id: "profile.new", title: "New profile", group: "Profile", keys: ["c"], run: begin },
    { id: "list.next", title: "Next profile", group: "Go to", keys: ["j", "mod+]"], run: () => open(all[at + 1]) },
    {
      id: "list.previous",
      title: "Previous profile",
      group: "Go to",
      keys: ["k", "mod+["],
      run: () => open(all[at - 1]),
    },
  ]);

  const item = ({ name, profile, error }: Entry) => {
    const begun = editing.get(name);
    return (
      <a
        key={name}
        className="list-item"
        href={`#${profileRoute(name)}`}
        aria-current={name === chosen?.name ? "page" : undefined}
      >
        <span className="grow profiles-item">
          <span className="clip">{name === fresh ? "New profile" : <Literal text={name} />}</span>
          <span className={error ? "clip bad" : "clip soft"}>
            {error ? "Does not load" : <Literal text={profile?.description ?? ""} />}
          </span>
        </span>
        {begun && (name === fresh || isChanged(name, begun)) && <span className="badge">Unsaved</span>}
      </a>
    );
  };
  const failure = profiles.error ?? files.error;
  const waiting = profiles.isPending || files.isPending;
  return (
    <div className="list-and-detail">
      <nav className="list-pane" aria-label="Profiles">
        <header className="title-bar">
          <h1 className="grow">Profiles</h1>
          <IconButton icon={Plus} label="New profile" onClick={begin} />
        </header>
        <div className="scroll profiles-list">
          {builtIn.length > 0 && <h2 className="list-heading">Built in</h2>}
          {builtIn.map(item)}
          <h2 className="list-heading">Yours</h2>
          {own.map(item)}
          {files.data && own.length === 0 && (
            <p className="soft">None yet. Extend a built-in one to set your own limits, mounts and hidden files.</p>
          )}
        </div>
      </nav>
      <div className="pane">
        {failure && online && <Problem flush error={failure} retry={refreshProfiles} />}
        {chosen && edit && <Editor key={chosen.name} id={chosen.name} edit={edit} broken={chosen.error} />}
        {chosen && !edit && <Detail key={chosen.name} entry={chosen} />}
        {!chosen && waiting && <Waiting>Listing profiles</Waiting>}
        {!chosen && !waiting && !failure && (
          <Empty icon={SearchX} title="There is no such profile" actions={<Button onClick={begin}>New profile</Button>}>
            Choose one from the list, or make your own.
          </Empty>
        )}
      </div>
    </div>
  );
}
