import "./sandboxes.css";
import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useEffect } from "react";
import { Welcome } from "../create/Welcome";
import { overviewQuery, sandboxesQuery } from "../data/queries";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Literal } from "../kit/Text";
import { Waiting } from "../kit/Waiting";
import { FirstRun } from "../machines/FirstRun";
import { navigate, sandboxRoute, useRoute } from "../routes";
import { Detail } from "./Detail";
import { List } from "./List";
import { lastVisited } from "./visits";

export function SandboxesPage() {
  const { parts, query } = useRoute();
  const { data: sandboxes, error, refetch } = useQuery({ ...sandboxesQuery, refetchInterval: 15_000 });
  useQuery({ ...overviewQuery, refetchInterval: 2000, notifyOnChangeProps: [] });

  const [page, name, tab] = parts;
  const chosen = sandboxes?.find((sandbox) => sandbox.name === name || sandbox.id === name);
  const resumed =
    !name && !query.has("project") && (sandboxes?.find(({ id }) => id === lastVisited()) ?? sandboxes?.at(-1));
  const resumedName = resumed ? resumed.name : undefined;
  useEffect(() => {
    if (resumedName) {
      navigate(sandboxRoute(resumedName), { replace: true });
    }
  }, [resumedName]);

  if (!sandboxes) {
    return error ? <Problem flush error={error} retry={refetch} /> : <Waiting>Listing sandboxes</Waiting>;
  }
  const missing = page === "sandboxes" && name && !chosen;
  return (
    <div className="list-and-detail">
      {sandboxes.length > 0 && <List sandboxes={sandboxes} chosen={chosen} />}
      <div className="pane">
        {chosen && <Detail key={chosen.id} sandbox={chosen} tab={tab} />}
        {missing && (
          <Empty
            icon={SearchX}
            title="This sandbox is gone"
            actions={<Button onClick={() => navigate("/")}>Back to sandboxes</Button>}
          >
            There is no sandbox named <Literal text={name} />. One that <code>draftbox run</code> made is removed when
            it ends with no changes.
          </Empty>
        )}
        {!chosen && !missing && !resumed && (
          <FirstRun>
            <Welcome project={query.get("project") ?? undefined} />
          </FirstRun>
        )}
      </div>
    </div>
  );
}
