import "./approvals.css";
import { useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { useState } from "react";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { formatTime } from "../kit/format";
import { Exact, Literal, Prose } from "../kit/Text";
import { Fetching, Page } from "../shell/Page";
import { type Approval, approvalsQuery } from "./data";
import { Grants } from "./Grants";
import { Question } from "./Question";
import { reachOf } from "./words";

const pageSize = 10;

export function InboxPage() {
  const query = useQuery(approvalsQuery("all"));
  const { data: all } = query;
  const among = (...states: Approval["state"][]) => all?.filter(({ state }) => states.includes(state)) ?? [];
  const [waiting, missed] = [among("waiting"), among("missed").reverse()];
  const answered = among("approved", "denied").sort(
    (a, b) => Date.parse(b.answered_at ?? b.created_at) - Date.parse(a.answered_at ?? a.created_at),
  );
  return (
    <Page title="Inbox" focusable>
      <Fetching query={query}>Reading the inbox</Fetching>
      {all && waiting.length + missed.length === 0 && (
        <div className="card">
          <Empty icon={Inbox} title="Nothing waits for you">
            When a sandbox reaches for a new host or a risky command, that waits for your answer while this page is
            open. What was refused while you were away stays here.
          </Empty>
        </div>
      )}
      <Questions title="Waiting" approvals={waiting} />
      <Questions
        title="Missed"
        approvals={missed}
        note="Nobody answered these, so they were refused. A grant lets the next try through."
      />
      {all && <Grants />}
      {answered.length > 0 && <Answered approvals={answered.slice(0, 20)} />}
    </Page>
  );
}

function Questions({ title, note, approvals }: { title: string; note?: string; approvals: Approval[] }) {
  const [shown, setShown] = useState(pageSize);
  return (
    approvals.length > 0 && (
      <section className="section" aria-label={title}>
        <h2>
          {title} <span className="badge">{approvals.length}</span>
        </h2>
        {note && <p className="soft">{note}</p>}
        {approvals.slice(0, shown).map((approval) => (
          <div key={approval.id} className="card inbox-card">
            <Question approval={approval} />
          </div>
        ))}
        {approvals.length > shown && <Button onClick={() => setShown(shown + pageSize)}>Show more</Button>}
      </section>
    )
  );
}

function Answered({ approvals }: { approvals: Approval[] }) {
  return (
    <section className="section" aria-label="Recent answers">
      <h2>Recent answers</h2>
      <table className="table roomy">
        <thead>
          <tr>
            <th>Action</th>
            <th>Sandbox</th>
            <th>Answer</th>
            <th className="number">Time</th>
          </tr>
        </thead>
        <tbody>
          {approvals.map((approval) => {
            const { id, action, sandbox, state, answer, error, answered_at, created_at } = approval;
            return (
              <tr key={id}>
                <td className="wrap">
                  <code>
                    <Exact text={action} most={200} />
                  </code>
                </td>
                <td>{sandbox}</td>
                <td className="wrap inbox-answer">
                  {state === "denied" ? (
                    <span className="bad">Denied</span>
                  ) : (
                    <Literal text={`Allowed ${reachOf(answer?.scope ?? "once", approval)}`} />
                  )}
                  {answer?.reason && (
                    <p className="soft">
                      <Literal text={answer.reason} />
                    </p>
                  )}
                  {error && (
                    <p className="bad">
                      <Prose text={error.detail} />
                    </p>
                  )}
                </td>
                <td className="number soft">{formatTime(answered_at ?? created_at)}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}
