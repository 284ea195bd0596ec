import "./secrets.css";
import type { Schemas } from "@draftbox/sdk";
import { Literal } from "../kit/Text";
import { forms } from "./words";

/** The secrets of a sandbox or a profile. Those whose value goes inside stand out. */
export function GivenSecrets({ secrets }: { secrets: Schemas["GivenSecret"][] }) {
  return (
    <ul className="secrets-given">
      {secrets.map(({ name, form }) => (
        <li key={name + form}>
          <code>
            <Literal text={name} />
          </code>{" "}
          <span className={form === "placeholder" ? "badge" : "badge warn"}>{forms[form].toLowerCase()}</span>
        </li>
      ))}
    </ul>
  );
}
