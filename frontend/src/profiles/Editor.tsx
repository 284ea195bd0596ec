import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { useCommands } from "../commands/registry";
import { FieldError } from "../create/Refusal";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { Banner, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { TextField } from "../kit/Field";
import { Literal } from "../kit/Text";
import { announce } from "../kit/toast";
import { navigate } from "../routes";
import { profileRoute, refreshProfiles, sourceQuery } from "./data";
import { type Edit, fresh, isChanged, setEdit } from "./edits";
import { problemsOf } from "./problems";

const badName = (detail: string) =>
  new DraftboxError({ status: 400, code: "invalid_name", detail, hint: "Use letters, digits, '.', '_' and '-'." });

/** Returns nothing if the user would rather keep what the file holds now. */
async function save(isNew: boolean, { name, yaml, before }: Edit): Promise<Schemas["Profile"] | undefined> {
  // These would not stay one part of a URL.
  if (/^\.*$/.test(name)) {
    throw badName("a profile needs a name");
  }
  // A file that cannot be read has nothing to lose, and the save says what is wrong.
  const now = isNew ? undefined : await queryClient.fetchQuery(sourceQuery(name)).catch(() => undefined);
  const question = {
    title: "The file has changed since you began",
    body: "Saving replaces those changes with your text.",
    action: "Replace",
    danger: true,
  };
  if (now && now.yaml !== before && now.yaml !== yaml && !(await confirm(question))) {
    return undefined;
  }
  const params = { path: { name }, query: { create: isNew } };
  return body(api().PUT("/v1/profiles/{name}/source", { params, body: { yaml } }));
}

function isAboutName(error: Error | null): boolean {
  const code = error instanceof DraftboxError ? error.code : "";
  return ["invalid_name", "name_taken", "conflict"].includes(code) || /name of a profile$/.test(error?.message ?? "");
}

/** `broken` is why the file does not load as it stands. */
export function Editor({ id, edit, broken }: { id: string; edit: Edit; broken?: Schemas["Error"] }) {
  const isNew = id === fresh;
  const area = useRef<HTMLTextAreaElement>(null);
  const { mutate, error, isPending, variables } = useMutation({
    mutationFn: (sent: Edit) => save(isNew, sent),
    async onSuccess(saved) {
      if (saved) {
        await refreshProfiles();
        setEdit(id, null);
        navigate(profileRoute(saved.name), { replace: true });
        announce(`Saved ${saved.name}. Sandboxes that exist keep their settings.`);
      }
    },
  });
  const submit = () => isPending || mutate({ ...edit, name: edit.name.trim() });
  const cancel = async () => {
    const question = { title: "Discard your changes?", body: "They have not been saved.", action: "Discard" };
    if (!isChanged(id, edit) || (await confirm({ ...question, danger: true }))) {
      setEdit(id, null);
      isNew && navigate("/profiles", { replace: true });
    }
  };
  useCommands([{ id: "profile.save", title: "Save the profile", group: "Profile", keys: ["mod+s"], run: submit }]);

  const nameError = isNew && isAboutName(error) ? error : null;
  const problems = problemsOf(error?.message ?? broken?.detail ?? "", variables?.name ?? edit.name);
  const lines = edit.yaml.split("\n");
  // Once lines come or go, the numbers are no longer those that were refused.
  const inPlace = (variables?.yaml ?? edit.before).split("\n").length === lines.length;
  const marked = new Set(inPlace ? problems.map(({ line }) => line) : []);
  const select = (line: number) => {
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.current?.focus();
    area.current?.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  };
  return (
    <form
      className="pane"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      <header className="title-bar">
        <h2 className="grow clip">{isNew ? "New profile" : <Literal text={edit.name} />}</h2>
        <Button onClick={cancel}>Cancel</Button>
        <Button type="submit" variant="primary">
          {isPending ? "Saving…" : "Save"}
        </Button>
      </header>
      <div className="profiles-editor">
        {isNew && (
          <TextField
            autoFocus
            label="Name"
            value={edit.name}
            readOnly={isPending}
            error={nameError && variables?.name === edit.name.trim() && <FieldError error={nameError} />}
            onChange={(event) => setEdit(id, { ...edit, name: event.target.value })}
          />
        )}
        <div className="profiles-text card">
          <div className="profiles-gutter mono" aria-hidden>
            {lines
              .map((_, i) => i + 1)
              .map((line) => (
                <div key={line} className={marked.has(line) ? "bad" : undefined}>
                  {line}
                </div>
              ))}
          </div>
          <textarea
            ref={area}
            className="mono"
            aria-label="YAML"
            aria-invalid={problems.length > 0}
            // biome-ignore lint/a11y/noAutofocus: the user has just asked to edit it
            autoFocus={!isNew}
            autoCapitalize="off"
            autoCorrect="off"
            spellCheck={false}
            wrap="off"
            rows={lines.length + 1}
            value={edit.yaml}
            readOnly={isPending}
            onChange={(event) => setEdit(id, { ...edit, yaml: event.target.value })}
          />
        </div>
        {problems.length > 0 && (
          <Banner tone="bad" title={error ? "Nothing was saved" : "This file does not load"}>
            <ul className="profiles-problems">
              {problems.map(({ line, text }) => (
                <li key={`${line} ${text}`}>
                  {line !== undefined && (
                    <button type="button" onClick={() => select(line)}>
                      Line {line}
                    </button>
                  )}{" "}
                  <Literal text={text} />
                </li>
              ))}
            </ul>
          </Banner>
        )}
        {error && !nameError && problems.length === 0 && <Problem error={error} />}
        <p className="soft prose">
          Every key is optional: <code>extends</code>, <code>cpu</code>, <code>mem</code>, <code>pids</code>,{" "}
          <code>disk</code>, <code>timeout</code>, <code>net</code>, <code>allow</code>, <code>commands</code>,{" "}
          <code>mounts</code>, <code>hide</code>, <code>env</code>, <code>seccomp</code> and more.
        </p>
      </div>
    </form>
  );
}
