import "./health.css";
import type { Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleX, RefreshCw, TriangleAlert } from "lucide-react";
import { useCommands } from "../commands/registry";
import { doctorQuery, infoQuery } from "../data/queries";
import { Button } from "../kit/Button";
import { CopyButton } from "../kit/Copy";
import { formatTime } from "../kit/format";
import { Prose } from "../kit/Text";
import { Fetching, Page } from "../shell/Page";
import { titleOf, verdictOf } from "./checks";
import { Fix } from "./Fix";

const marks = {
  ok: { Icon: CircleCheck, tone: "ok", label: "Passes" },
  warn: { Icon: TriangleAlert, tone: "warn", label: "Warns" },
  fail: { Icon: CircleX, tone: "bad", label: "Fails" },
};

function Mark({ status }: Pick<Schemas["Check"], "status">) {
  const { Icon, tone, label } = marks[status];
  return <Icon className={tone} role="img" aria-label={label} aria-hidden={false} />;
}

export function HealthPage() {
  const query = useQuery(doctorQuery);
  const { data: checks, isFetching, dataUpdatedAt, refetch } = query;
  const check = () => void refetch({ cancelRefetch: false });
  useCommands([{ id: "health.check", title: "Check again", group: "Health", keys: ["r"], run: check }]);
  const verdict = checks && verdictOf(checks);
  const actions = (
    <Button icon={RefreshCw} onClick={check}>
      Check again
    </Button>
  );
  return (
    <Page title="Health" actions={actions}>
      <Fetching query={query}>Running a trial sandbox</Fetching>
      {checks && verdict && (
        <section className="section" aria-label="Checks" aria-busy={isFetching}>
          <div className="health-verdict" role="status">
            <Mark status={verdict.status} />
            <h2 className="grow">{verdict.text}</h2>
            <span className="soft">
              {isFetching ? "Running a trial sandbox…" : `Checked at ${formatTime(dataUpdatedAt)}`}
            </span>
          </div>
          <ul className="card">
            {checks.map(({ name, status, message, hint }, i) => (
              <li key={name} className="health-check">
                <Mark status={status} />
                <h3>{titleOf(name)}</h3>
                <div className="section wrap">
                  <p className={status === "ok" ? "soft" : undefined}>
                    <Prose text={message} />
                  </p>
                  {hint && hint !== checks[i + 1]?.hint && <Fix hint={hint} />}
                </div>
              </li>
            ))}
          </ul>
        </section>
      )}
      <Manager />
    </Page>
  );
}

function Manager() {
  const info = useQuery(infoQuery).data;
  return (
    info && (
      <section className="section" aria-label="Manager">
        <h2>Manager</h2>
        <dl className="facts health-facts">
          <dt>Version</dt>
          <dd>{info.version}</dd>
          <dt>Endpoint</dt>
          <dd className="row">
            <code>{info.endpoint}</code>
            <CopyButton text={info.endpoint} label="Copy the endpoint" />
          </dd>
          <dt>Process</dt>
          <dd>{info.pid}</dd>
        </dl>
      </section>
    )
  );
}
