import { useQuery } from "@tanstack/react-query";
import { reviewSource } from "../changes/pin";
import { fetchChanges } from "../changes/source";
import type { Sandbox } from "../data/queries";
import { useOwns } from "../data/queries";
import { api, body } from "../data/session";
import { Banner, Problem } from "../kit/Banner";
import { Waiting } from "../kit/Waiting";
import { sandboxRoute } from "../routes";
import { Files } from "../snapshots/Difference";
import { Answers } from "./Answers";

/** The review that a request to apply would write, whatever the draft has become since. */
export function AskedChanges({ sandbox, approval: id }: { sandbox: Sandbox; approval: string }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["approvals", "changes", id],
    async queryFn() {
      const approval = await body(api().GET("/v1/approvals/{id}", { params: { path: { id } } }));
      const { state, review, paths, sandbox_id } = approval;
      if (state !== "waiting" || !review || sandbox_id !== sandbox.id) {
        return null;
      }
      const { changes } = await fetchChanges(sandbox.id, { review, path: paths });
      return { approval, changes, review, source: reviewSource(sandbox.id, review) };
    },
    gcTime: 0,
  });
  const owns = useOwns();
  const present = (
    <a className="button" href={`#${sandboxRoute(sandbox.name, "changes")}`}>
      Show the draft as it is now
    </a>
  );
  if (error) {
    return <Problem flush error={error} retry={refetch} />;
  }
  if (data === undefined) {
    return <Waiting>Reading the review</Waiting>;
  }
  return (
    <>
      <Banner
        flush
        title={data ? "These changes wait for your approval" : "This request no longer waits"}
        action={present}
      >
        {data && "What the sandbox wrote after it asked is left out."}
      </Banner>
      {data && <Files key={data.review} changes={data.changes} source={data.source} noun="change" />}
      {data && owns && (
        <footer className="asked-answers">
          <Answers key={id} approval={data.approval} />
        </footer>
      )}
    </>
  );
}
