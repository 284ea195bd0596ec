import "./tools.css";
import type { Schemas } from "@draftbox/sdk";
import { Names } from "../profiles/Lists";

const verbs = [
  ["allow", "Allows"],
  ["ask", "Asks before"],
  ["deny", "Denies"],
] as const;

/** The tools that a profile or a sandbox names. */
export function ToolRules({ rules }: { rules: Schemas["ToolRules"] }) {
  return (
    <ul className="tools-rules">
      {verbs.map(
        ([verb, title]) =>
          rules[verb]?.[0] && (
            <li key={verb}>
              <span className="soft">{title}</span> <Names names={rules[verb] ?? []} />
            </li>
          ),
      )}
    </ul>
  );
}
