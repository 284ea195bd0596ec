import type { Schemas } from "@draftbox/sdk";
import { useState } from "react";
import { Button } from "../kit/Button";
import { formatBytes, formatTime } from "../kit/format";
import { Exact, Prose } from "../kit/Text";

const pageSize = 50;

const states = {
  waiting: { name: "Waiting", tone: "warn" },
  open: { name: "Open", tone: "ok" },
  closed: { name: "Closed", tone: "" },
  refused: { name: "Refused", tone: "bad" },
  failed: { name: "Failed", tone: "bad" },
};

export function Connections({ connections }: { connections: Schemas["Connection"][] }) {
  const [shown, setShown] = useState(pageSize);
  return (
    <section className="section" aria-label="Connections">
      <h2>Connections</h2>
      {connections.length === 0 ? (
        <p className="soft">None yet. Each one that the sandbox tries shows here, with its bytes.</p>
      ) : (
        <table className="table roomy network-connections">
          <thead>
            <tr>
              <th>To</th>
              <th>State</th>
              <th className="number">Sent</th>
              <th className="number">Received</th>
              <th className="number">Started</th>
            </tr>
          </thead>
          <tbody>
            {connections.slice(0, shown).map((each) => (
              <tr key={each.id}>
                <td className="wrap">
                  <code title={each.address}>
                    <Exact text={`${/^[^[]*:/.test(each.host) ? `[${each.host}]` : each.host}:${each.port}`} />
                  </code>
                  {each.why && (
                    <p className="soft">
                      <Prose text={each.why} />
                    </p>
                  )}
                </td>
                <td>
                  <span className="row">
                    <span className={`dot ${states[each.state].tone}`} />
                    {states[each.state].name}
                  </span>
                </td>
                <td className="number">{formatBytes(each.sent_bytes)}</td>
                <td className="number">{formatBytes(each.received_bytes)}</td>
                <td className="number soft">{formatTime(each.started_at)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {connections.length > shown && <Button onClick={() => setShown(shown + pageSize)}>Show more</Button>}
    </section>
  );
}
