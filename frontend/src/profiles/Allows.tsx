import type { Schemas } from "@draftbox/sdk";
import { Fact } from "../kit/Fact";
import { formatCommand } from "../kit/format";
import { Literal } from "../kit/Text";
import { GivenSecrets } from "../secrets/Given";
import { parseGiven } from "../secrets/words";
import { ToolRules } from "../tools/Rules";
import { Mounts, Names } from "./Lists";
import { limitsInWords, networkInWords, syscallsInWords } from "./words";

const names = (list: string[] = []) => list.length > 0 && <Names names={list} />;

/** A profile in words, with all that it extends folded in. */
export function Allows({ profile }: { profile: Schemas["Profile"] }) {
  const { read_only, net, allow, seccomp, mounts, env, entrypoint, hide, commands, intents = {} } = profile;
  const { image, secrets = [], setup = [] } = profile;
  return (
    <dl className="facts profiles-facts">
      <Fact name="Draft">{read_only ? "Read-only" : "Writable. Changes wait for you to apply them"}</Fact>
      <Fact name="Network">{networkInWords(net)}</Fact>
      <Fact name="Listed hosts">{names(allow)}</Fact>
      <Fact name="System calls">
        <Literal text={syscallsInWords(seccomp)} />
      </Fact>
      <Fact name="Machine">{profile.machine && <Literal text={profile.machine} />}</Fact>
      <Fact name="Limits">{limitsInWords(profile.limits).join(" · ") || "The machine's defaults"}</Fact>
      <Fact name="Mounts">{mounts.length > 0 ? <Mounts mounts={mounts} /> : "None"}</Fact>
      <Fact name="Hidden files">{names([".env*", ...hide])}</Fact>
      <Fact name="Variables">{names(env.map((entry) => entry.replace(/=.*/s, "")))}</Fact>
      <Fact name="Secrets">{secrets.length > 0 && <GivenSecrets secrets={secrets.map(parseGiven)} />}</Fact>
      <Fact name="Tools">{profile.tools && <ToolRules rules={profile.tools} />}</Fact>
      <Fact name="Image">{image && <Literal text={image} />}</Fact>
      <Fact name="Setup">
        {setup.length > 0 && (
          <ol>
            {setup.map((line, i) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a command may come twice
              <li key={i}>{names([line])}</li>
            ))}
          </ol>
        )}
      </Fact>
      <Fact name="Setup runs again for">{names(profile.setup_inputs)}</Fact>
      <Fact name="Entrypoint">{entrypoint.length > 0 && names([formatCommand(entrypoint)])}</Fact>
      <Fact name="Allows">{names(commands?.allow)}</Fact>
      <Fact name="Asks before">{names(commands?.ask)}</Fact>
      <Fact name="Denies">{names(commands?.deny)}</Fact>
      <Fact name="Other commands">{commands?.default}</Fact>
      <Fact name="Built-in questions">{names(commands?.built_in)}</Fact>
      <Fact name="Policies">{names(profile.policies)}</Fact>
      <Fact name="Intents">{names(Object.entries(intents).map(([intent, line]) => `${intent}: ${line}`))}</Fact>
    </dl>
  );
}
