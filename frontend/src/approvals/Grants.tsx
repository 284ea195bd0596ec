import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { connected } from "../data/live";
import type { Sandbox } from "../data/queries";
import { useOwns } from "../data/queries";
import { api } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button, onFirstClick } from "../kit/Button";
import { formatTime, visible } from "../kit/format";
import { useStore } from "../kit/store";
import { Exact, Literal } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { createGrant, type Grant, grantsQuery, refreshDecisions } from "./data";
import { NewGrant } from "./NewGrant";
import { reachOf } from "./words";

const holdsIn = (sandbox: Sandbox, { scope, sandbox_id, project }: Grant) =>
  ({ sandbox: sandbox_id === sandbox.id, project: project === sandbox.project, always: true })[scope];

async function revoke({ id, grant, scope, sandbox_id, project }: Grant): Promise<void> {
  await api().DELETE("/v1/grants/{id}", { params: { path: { id } } });
  const again = { grant, scope, ...{ sandbox: { sandbox: sandbox_id }, project: { project }, always: {} }[scope] };
  announce(`Revoked \`${visible(grant)}\``, { topic: "grant", run: () => createGrant(again).catch(announceFailure) });
}

/** Every grant, or those of the network that hold in one sandbox. */
export function Grants({ sandbox }: { sandbox?: Sandbox }) {
  const { data, error, refetch } = useQuery(grantsQuery);
  const online = useStore(connected);
  const owns = useOwns();
  const [adding, setAdding] = useState(false);
  const add = () => setAdding(true);
  useCommands([owns && { id: "grant.new", title: "Add a grant", group: "Grants", keys: ["c"], run: add }]);
  const { mutate } = useMutation({ mutationFn: revoke, onError: announceFailure, onSettled: refreshDecisions });
  const grants = data?.filter((grant) => !sandbox || (grant.grant.startsWith("net:") && holdsIn(sandbox, grant)));
  return (
    <section className="section" aria-label="Grants">
      <div className="row">
        <h2 className="grow">Grants</h2>
        {owns && (
          <Button icon={Plus} onClick={add}>
            Add a grant…
          </Button>
        )}
      </div>
      {error && online && <Problem error={error} retry={refetch} />}
      {grants?.length === 0 && <p className="soft">None yet. An answer for more than once is remembered here.</p>}
      {grants?.[0] && (
        <table className="table roomy">
          <thead>
            <tr>
              <th>Grant</th>
              <th>Holds</th>
              <th className="number">Made</th>
              <th className="table-action">
                <span className="unseen">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {grants.map((grant) => (
              <tr key={grant.id}>
                <td className="wrap">
                  <code>
                    <Exact text={grant.grant} />
                  </code>
                </td>
                <td className="wrap" title={visible(grant.project ?? "")}>
                  <Literal text={reachOf(grant.scope, grant)} />
                </td>
                <td className="number soft">{formatTime(grant.created_at)}</td>
                <td className="table-action">
                  {owns && (
                    <Button
                      variant="quiet"
                      aria-label={`Revoke ${visible(grant.grant)}`}
                      onClick={onFirstClick(() => mutate(grant))}
                    >
                      Revoke
                    </Button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {adding && <NewGrant sandbox={sandbox} onClose={() => setAdding(false)} />}
    </section>
  );
}
