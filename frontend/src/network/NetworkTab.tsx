import "./network.css";
import type { Schemas } from "@draftbox/sdk";
import { useMutation, useQuery } from "@tanstack/react-query";
import { createGrant } from "../approvals/data";
import { Grants } from "../approvals/Grants";
import { connected } from "../data/live";
import { pathOf, type Sandbox, useOwns } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button, onFirstClick } from "../kit/Button";
import { useStore } from "../kit/store";
import { Exact, Prose } from "../kit/Text";
import { announceFailure } from "../kit/toast";
import { Waiting } from "../kit/Waiting";
import { Names } from "../profiles/Lists";
import { networkInWords, networkNote } from "../profiles/words";
import { Fact } from "../settings/Reach";
import { Connections } from "./Connections";
import { Ports } from "./Ports";

export function NetworkTab({ sandbox }: { sandbox: Sandbox }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["sandbox", sandbox.id, "network"],
    queryFn: () => body(api().GET("/v1/sandboxes/{name}/network", { params: { path: pathOf(sandbox) } })),
    // No event tells of bytes.
    refetchInterval: sandbox.state === "running" && 1000,
  });
  const problem = useStore(connected) && error && <Problem flush error={error} retry={refetch} />;
  if (!data) {
    return problem || <Waiting>Reading the network</Waiting>;
  }
  return (
    <>
      {problem}
      <div className="scroll">
        <div className="sheet">
          <section className="section" aria-label="Rules">
            <h2>Rules</h2>
            <dl className="card">
              <Fact name="Mode" note={networkNote(data.mode)}>
                {networkInWords(data.mode)}
              </Fact>
              {data.allow.length > 0 && (
                <Fact name="Listed hosts">
                  <Names names={data.allow} />
                </Fact>
              )}
              {data.add_hosts.length > 0 && (
                <Fact name="Fixed addresses">
                  <Names names={data.add_hosts} />
                </Fact>
              )}
            </dl>
          </section>
          <Ports sandbox={sandbox} />
          <Grants sandbox={sandbox} />
          {data.offers.length > 0 && <Offers sandbox={sandbox} offers={data.offers} />}
          {/* Last, since it grows by itself and would move the buttons beneath it. */}
          <Connections connections={data.connections} />
        </div>
      </div>
    </>
  );
}

function Offers({ sandbox, offers }: { sandbox: Sandbox; offers: Schemas["Offer"][] }) {
  const owns = useOwns();
  const { mutate, isPending } = useMutation({
    mutationFn: (grant: string) => createGrant({ grant, scope: "sandbox", sandbox: sandbox.id }),
    onError: announceFailure,
  });
  return (
    <section className="section" aria-label="Offers">
      <h2>The project may need</h2>
      <ul className="card network-list">
        {offers.map(({ grant, why }) => (
          <li key={grant} className="row">
            <div className="grow wrap">
              <code>
                <Exact text={grant} />
              </code>
              <p className="soft">
                <Prose text={why} />
              </p>
            </div>
            {owns && <Button onClick={onFirstClick(() => isPending || mutate(grant))}>Allow for this sandbox</Button>}
          </li>
        ))}
      </ul>
    </section>
  );
}
