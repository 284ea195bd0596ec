import type { Schemas } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { TextField } from "../kit/Field";
import { count, formatBytes } from "../kit/format";
import { Literal } from "../kit/Text";
import { diskQuery } from "./data";

const sandboxes = (n: number) => count(n, "sandbox", "sandboxes");

export function CleanUp() {
  const [age, setAge] = useState("");
  const collect = useMutation({
    mutationFn: (request: Pick<Schemas["Collect"], "dry_run" | "only">) =>
      body(api().POST("/v1/gc", { body: { ...request, older_than: age.trim() || undefined } })),
    onSuccess: () => void queryClient.invalidateQueries({ queryKey: diskQuery.queryKey }),
  });
  const { data: list, error, variables, isPending } = collect;
  const dry = variables?.dry_run;
  const going = list?.filter(({ removed }) => removed) ?? [];
  const size = formatBytes(going.reduce((sum, { disk_bytes }) => sum + disk_bytes, 0));
  const remove = async () => {
    const question = {
      title: `Remove ${sandboxes(going.length)}?`,
      body: "Their homes, snapshots, caches, git-ignored files and logs go with them. Your projects do not change.",
      action: "Remove",
      danger: true,
    };
    if (await confirm(question)) {
      // Others may have grown old enough since the list was made.
      collect.mutate({ only: going.map(({ name }) => name) });
    }
  };
  const outcome = dry
    ? `Removing ${sandboxes(going.length)} would free ${size}.`
    : `Removed ${sandboxes(going.length)}, and freed ${size}.`;
  return (
    <section className="section" aria-label="Clean up">
      <h2>Clean up</h2>
      <p className="soft">
        Removes stopped sandboxes that you no longer use. One with unapplied work or a named snapshot is kept.
      </p>
      <form
        className="disk-age"
        onSubmit={(event) => {
          event.preventDefault();
          collect.mutate({ dry_run: true });
        }}
      >
        <TextField
          label="Unused for"
          placeholder="24h"
          value={age}
          readOnly={isPending}
          onChange={(event) => {
            setAge(event.target.value);
            // The list was for another age.
            collect.reset();
          }}
        />
        <Button type="submit">Find old sandboxes</Button>
      </form>
      {error && <Problem error={error} />}
      {list && list.length > 0 && <Found list={list} dry={Boolean(dry)} />}
      <div className="row">
        <p className="grow" role="status">
          {isPending && (dry ? "Looking through the drafts…" : "Removing…")}
          {list && (going.length > 0 ? outcome : "There is nothing to remove.")}
        </p>
        {dry && going.length > 0 && (
          <Button variant="danger" onClick={remove}>
            Remove {sandboxes(going.length)}…
          </Button>
        )}
      </div>
    </section>
  );
}

function Found({ list, dry }: { list: Schemas["Collected"][]; dry: boolean }) {
  return (
    <table className="table">
      <thead>
        <tr>
          <th>Sandbox</th>
          <th>Outcome</th>
          <th className="number">Disk</th>
        </tr>
      </thead>
      <tbody>
        {list.map(({ name, removed, kept_for = "", disk_bytes }) => (
          <tr key={name}>
            <td className="wrap">
              <Literal text={name} />
            </td>
            <td className="wrap">
              <Literal text={removed ? (dry ? "Can be removed" : "Removed") : `Kept for ${kept_for}`} />
            </td>
            <td className="number">{formatBytes(disk_bytes)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
