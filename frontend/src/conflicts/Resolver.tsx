import "./conflicts.css";
import type { Schemas } from "@draftbox/sdk";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import { atReview } from "../changes/pin";
import { pathOf } from "../data/queries";
import { api, body } from "../data/session";
import { Failure } from "../files/Failure";
import { Segmented } from "../kit/Field";
import { count, visible } from "../kit/format";
import { Prose } from "../kit/Text";
import { answer, resolutionOf, useAnswers } from "./answers";
import { Clash } from "./Clash";
import { type Choices, contentOf, keysOf } from "./merge";

/** Past this many, nobody settles them one by one, and drawing them would stall the page. */
const maxClashes = 100;
const none: Choices = new Map();

interface ResolverProps {
  id: string;
  review: string | undefined;
  change: Schemas["Change"];
  /** On a live base, only a discard keeps the project's side. */
  onKeep?(): void;
}

/** Asks how to settle one conflict. The answer goes with the next apply or sync. */
export function Resolver({ id, review: pinned, change, onKeep }: ResolverProps) {
  const { path } = change;
  const { data, error, refetch } = useQuery({
    queryKey: ["conflict", id, path, change.revision],
    queryFn: () =>
      atReview(id, pinned, (review) =>
        body(api().GET("/v1/sandboxes/{name}/conflict", { params: { path: pathOf({ id }), query: { path, review } } })),
      ),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 60_000,
    placeholderData: keepPreviousData,
  });
  if (error) {
    return <Failure error={error} retry={refetch} />;
  }
  const clashes = data?.chunks.filter(({ conflict }) => conflict).length ?? 0;
  return (
    <fieldset className="conflict" aria-label={`Conflict in ${visible(path)}`}>
      {!data && <span className="soft">Reading both sides…</span>}
      {data &&
        (clashes > 0 && clashes <= maxClashes ? (
          <ByChunk id={id} conflict={data} />
        ) : (
          <Whole id={id} change={change} onKeep={onKeep} />
        ))}
    </fieldset>
  );
}

function Whole({ id, change, onKeep }: Omit<ResolverProps, "review">) {
  const { path, revision = "", conflict = "" } = change;
  const take = resolutionOf(useAnswers(id), change)?.take ?? "";
  return (
    <div className="row conflict-head">
      <p className="grow wrap">
        <Prose text={`This was ${conflict}.`} /> <span className="soft">Choose one side for all of it.</span>
      </p>
      <Segmented
        label="Side"
        value={take}
        options={[
          { value: "project", label: "Keep the project's" },
          { value: "draft", label: "Take the draft's" },
        ]}
        onChange={(side) =>
          side === "project" && onKeep
            ? onKeep()
            : side && answer(id, path, { choices: none, resolution: { path, revision, take: side } })
        }
      />
    </div>
  );
}

function ByChunk({ id, conflict: { path, revision, chunks } }: { id: string; conflict: Schemas["Conflict"] }) {
  const given = useAnswers(id).get(path);
  const choices = given?.choices ?? none;
  const keys = useMemo(() => keysOf(chunks), [chunks]);
  const choose = (choices: Choices) => {
    const content = contentOf(chunks, choices);
    const resolution = content === undefined ? undefined : { path, revision, take: "content" as const, content };
    answer(id, path, { choices, resolution });
  };
  // biome-ignore lint/correctness/useExhaustiveDependencies: the choices are carried over once to each new revision
  useEffect(() => {
    given && choose(choices);
  }, [revision]);

  const places = chunks.flatMap((chunk, at) => (chunk.conflict ? [{ chunk, at, key: keys[at] ?? "" }] : []));
  const left = places.filter(({ key }) => !choices.has(key)).length;
  return (
    <>
      <p>
        You and the sandbox changed the same lines.{" "}
        <span className="soft" role="status">
          {left > 0 ? `${count(left, "choice")} left. The rest of the file merges.` : "All are settled."}
        </span>
      </p>
      {places.map(({ chunk, at, key }, i) => (
        <Clash
          key={key}
          title={`Conflict ${i + 1} of ${places.length}`}
          chunk={chunk}
          above={chunks[at - 1]?.text ?? ""}
          below={chunks[at + 1]?.text ?? ""}
          choice={choices.get(key)}
          onChoose={(choice) => choose(new Map(choices).set(key, choice))}
        />
      ))}
    </>
  );
}
