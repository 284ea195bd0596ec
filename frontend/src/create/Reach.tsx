import type { Schemas } from "@draftbox/sdk";
import {
  Blocks,
  EyeOff,
  FilePen,
  FolderSymlink,
  Gauge,
  Globe,
  Layers,
  Lock,
  LockKeyhole,
  type LucideIcon,
  Variable,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import { Warnings } from "../kit/Banner";
import { baseName } from "../kit/hostPaths";
import { Literal } from "../kit/Text";
import { Mounts, Names } from "../profiles/Lists";
import { limitsInWords, networkInWords, networkNote } from "../profiles/words";
import { GivenSecrets } from "../secrets/Given";
import { ToolRules } from "../tools/Rules";
import { useShortPath } from "./projects";

function Item({ icon: Icon, title, children }: { icon: LucideIcon; title: ReactNode; children: ReactNode }) {
  return (
    <li>
      <Icon aria-hidden className="soft" />
      <div className="grow wrap">
        <strong>{title}</strong>
        <div className="soft">{children}</div>
      </div>
    </li>
  );
}

export function Reach({ preview: { sandbox, toolchains, caches } }: { preview: Schemas["Preview"] }) {
  const short = useShortPath();
  const { project, mounts, hidden, hidden_count, read_only, warnings, env_names, secrets = [] } = sandbox;
  const writesThrough = mounts.some(({ mode }) => mode === "rw");
  const fromHost = [...toolchains, ...caches].map(short);
  const given = secrets.some(({ form }) => form !== "placeholder");
  const exception = given ? ", unless given above" : mounts.length > 0 ? ", unless mounted above" : "";
  const draft = (
    <>
      {read_only ? "A read-only draft of " : "A draft of "}
      <Literal text={baseName(project)} />
    </>
  );
  return (
    <>
      <Warnings warnings={warnings} />
      <ul className="create-reach">
        {project ? (
          <Item icon={FilePen} title={draft}>
            Nothing {writesThrough && "in the draft "}reaches <Literal text={short(project)} /> until you apply it.
          </Item>
        ) : (
          <Item icon={FilePen} title={read_only ? "An empty, read-only draft" : "An empty draft"}>
            There is no project to read or to apply to.
          </Item>
        )}
        {mounts.length > 0 && (
          <Item icon={FolderSymlink} title="Mounts">
            <Mounts mounts={mounts} />
          </Item>
        )}
        {sandbox.image === "host" ? (
          <Item
            icon={Wrench}
            title={sandbox.machine === "local" ? "Your tools, read-only" : "The machine's tools, read-only"}
          >
            {fromHost.length === 0
              ? "The system's programs."
              : "The system's programs, and these toolchains and caches:"}
            <Names names={fromHost} />
          </Item>
        ) : (
          <Item icon={Layers} title={<Literal text={`The image ${sandbox.image}`} />}>
            A system of its own, in place of your tools.
            <Names names={fromHost} />
          </Item>
        )}
        {secrets.length > 0 && (
          <Item icon={LockKeyhole} title="Secrets">
            <GivenSecrets secrets={secrets} />
          </Item>
        )}
        {sandbox.tools && (
          <Item icon={Blocks} title="MCP tools, which run outside">
            <ToolRules rules={sandbox.tools} />
          </Item>
        )}
        {env_names.length > 0 && (
          <Item icon={Variable} title="Variables">
            <Names names={env_names} />
          </Item>
        )}
        <Item icon={Globe} title={networkInWords(sandbox.net)}>
          {networkNote(sandbox.net)}
        </Item>
        <Item icon={Gauge} title="Limits">
          {limitsInWords(sandbox.limits)
            .map((limit) => limit.replaceAll(" ", "\u00a0"))
            .join(" · ")}
        </Item>
      </ul>
      <h3>What it never sees</h3>
      <ul className="create-reach">
        {project && (
          <Item icon={EyeOff} title="Hidden files">
            <Names names={hidden} total={hidden_count} />
            {hidden_count === 0 && "None were found. "}
            {sandbox.base === "live" && "A .env in a subfolder is readable without a hide rule."}
          </Item>
        )}
        <Item icon={Lock} title={`Your home and keys${exception}`}>
          Nor your SSH agent, display or Docker socket.
        </Item>
      </ul>
    </>
  );
}
