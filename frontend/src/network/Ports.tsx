import type { Schemas } from "@draftbox/sdk";
import { useMutation, useQuery } from "@tanstack/react-query";
import { connected } from "../data/live";
import { pathOf, queryClient, type Sandbox, useOwns } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button, onFirstClick } from "../kit/Button";
import { CopyButton } from "../kit/Copy";
import { ExternalLink } from "../kit/ExternalLink";
import { useStore } from "../kit/store";
import { Prose } from "../kit/Text";
import { announceFailure } from "../kit/toast";

export function Ports({ sandbox }: { sandbox: Sandbox }) {
  const path = pathOf(sandbox);
  const queryKey = ["sandbox", sandbox.id, "ports"];
  const { data, error, refetch } = useQuery({
    queryKey,
    queryFn: () => body(api().GET("/v1/sandboxes/{name}/ports", { params: { path } })),
    refetchInterval: sandbox.state === "running" && 2000,
  });
  const { mutate, isPending } = useMutation({
    async mutationFn({ port, host_port: forwarded }: Schemas["Port"]) {
      await (forwarded
        ? api().DELETE("/v1/sandboxes/{name}/ports/{port}", { params: { path: { ...path, port } } })
        : api().POST("/v1/sandboxes/{name}/ports", { params: { path }, body: { port } }));
    },
    onError: announceFailure,
    onSettled: () => queryClient.invalidateQueries({ queryKey }),
  });
  const online = useStore(connected);
  const owns = useOwns();
  return (
    <section className="section" aria-label="Ports">
      <h2>Ports</h2>
      {error && online && <Problem error={error} retry={refetch} />}
      {data?.length === 0 && <p className="soft">Start a server in the sandbox, and its port shows here.</p>}
      {data?.[0] && (
        <ul className="card network-list">
          {data.map((each) => {
            const { port, listening, host_port: forwarded, problem } = each;
            const link = !problem && (each.page_url ?? each.url);
            return (
              <li key={port} className="row">
                <span className={listening ? "dot ok" : "dot"} />
                <strong className="network-port">{port}</strong>
                <div className="grow wrap">
                  {link && <ExternalLink href={link} />}
                  {problem ? (
                    <p className="warn">
                      <Prose text={problem} />
                    </p>
                  ) : (
                    (!listening || !link) && (
                      <p className="soft">{listening ? "Listening inside the sandbox" : "Nothing listens now"}</p>
                    )
                  )}
                </div>
                {link && each.url && <CopyButton text={each.url} label={`Copy ${each.url}`} />}
                {owns && (
                  <Button
                    variant={forwarded ? "quiet" : "plain"}
                    aria-label={`${forwarded ? "Stop forwarding" : "Forward"} ${port}`}
                    onClick={onFirstClick(() => isPending || mutate(each))}
                  >
                    {forwarded ? "Stop forwarding" : "Forward"}
                  </Button>
                )}
              </li>
            );
          })}
        </ul>
      )}
    </section>
  );
}
