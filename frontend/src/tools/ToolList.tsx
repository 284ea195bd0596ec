// A server's tools. All that they say is the server's, and stays text.
import type { Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Disclosure } from "../kit/Disclosure";
import { count } from "../kit/format";
import { Exact, Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { type Server, serverQuery } from "./data";
import { argumentsOf } from "./words";

const pageSize = 20;
const short = 240;

export function ToolList({ server: { name, tool_count: total } }: { server: Server }) {
  if (total === 0) {
    return <p className="soft">It lists no tools.</p>;
  }
  return (
    <Disclosure label={count(total, "tool")} className="tools-list">
      <Tools name={name} />
    </Disclosure>
  );
}

function Tools({ name }: { name: string }) {
  const { data, error, refetch } = useQuery(serverQuery(name));
  const [shown, setShown] = useState(pageSize);
  if (!data) {
    return error ? <Problem error={error} retry={refetch} /> : <Waiting>Listing tools</Waiting>;
  }
  const { tools = [] } = data;
  return (
    <>
      <ul aria-label={`Tools of ${name}`}>
        {tools.slice(0, shown).map((tool) => (
          <Tool key={tool.name} tool={tool} />
        ))}
      </ul>
      {tools.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown + 5 * pageSize)}>
          Show more
        </Button>
      )}
    </>
  );
}

function Tool({ tool: { name, description = "", input_schema: schema } }: { tool: Schemas["Tool"] }) {
  const [whole, setWhole] = useState(false);
  const start = description.trim().split("\n", 1)[0]?.slice(0, short) ?? "";
  const cut = !whole && start !== description.trim();
  return (
    <li className="wrap">
      <code>
        <strong>
          <Exact text={name} most={200} />
        </strong>
        <span className="soft">
          (<Exact text={argumentsOf(schema)} most={300} />)
        </span>
      </code>
      <p className="soft">
        <Lines text={cut ? `${start} ` : description.trim()} />
        {cut && (
          <button type="button" onClick={() => setWhole(true)}>
            more
          </button>
        )}
      </p>
    </li>
  );
}

/** As Literal, but a line's end ends a line. */
export function Lines({ text }: { text: string }) {
  return text.split(/\r?\n/).map((line, i) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: the lines have no identity but their place
    <span key={i}>
      {i > 0 && <br />}
      <Literal text={line} />
    </span>
  ));
}
