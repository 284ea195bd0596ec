import type { Schemas } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { TextField } from "../kit/Field";
import { formatBytes } from "../kit/format";
import { announce } from "../kit/toast";
import { diskQuery } from "./data";

const fields = [
  { name: "cap", label: "Cap on the total", hint: "Past it, no sandbox, fork or named snapshot is made." },
  { name: "alert", label: "Alert size", hint: "A sandbox that holds more draws an alert." },
] as const;

export function Limits({ limits }: { limits: Schemas["DiskLimits"] }) {
  const [edits, setEdits] = useState<{ cap?: string; alert?: string }>({});
  const save = useMutation({
    async mutationFn() {
      const [cap, alert] = [edits.cap, edits.alert].map((typed) =>
        typed === undefined ? typed : typed.trim() || "none",
      );
      await body(api().PATCH("/v1/disk", { body: { cap, alert } }));
      await queryClient.invalidateQueries({ queryKey: diskQuery.queryKey });
      setEdits({});
      announce("Saved the disk limits");
    },
  });
  const edited = Object.keys(edits).length > 0;
  return (
    <section className="section" aria-label="Limits">
      <h2>Limits</h2>
      <p className="soft">Sizes take a unit, as in 500m or 50g. An empty field means none.</p>
      <form
        className="disk-limits"
        onSubmit={(event) => {
          event.preventDefault();
          edited && !save.isPending && save.mutate();
        }}
      >
        {fields.map(({ name, label, hint }) => {
          const bytes = limits[`${name}_bytes`];
          return (
            <TextField
              key={name}
              {...{ label, hint }}
              placeholder="None"
              readOnly={save.isPending}
              value={edits[name] ?? (bytes ? formatBytes(bytes) : "")}
              onChange={(event) => setEdits({ ...edits, [name]: event.target.value })}
            />
          );
        })}
        <Button type="submit" disabled={!edited}>
          Save
        </Button>
      </form>
      {save.error && <Problem error={save.error} />}
    </section>
  );
}
