// From what was typed to a request, and from a refusal back to the field that it is about.
import { DraftboxError, type Schemas } from "@draftbox/sdk";

export const blankForm = {
  project: "",
  template: "",
  machine: "",
  base: "",
  from: "",
  profile: "",
  image: "",
  secrets: "",
  net: "",
  allow: "",
  name: "",
  cpu: "",
  memory: "",
  pids: "",
  disk: "",
};
export type Form = typeof blankForm;

/** Takes off the spaces and quotes that come with a pasted path. */
export function cleanPath(typed: string): string {
  const path = typed.trim();
  return /^(".+"|'.+'|“.+”|‘.+’)$/s.test(path) ? path.slice(1, -1) : path;
}

/** A path as it is put in a field, so that {@link cleanPath} gives it back whole. */
export function asTyped(path: string): string {
  return cleanPath(path) === path ? path : `"${path}"`;
}

export function projectRefusal(detail: string, hint: string): DraftboxError {
  // The manager's usual hint names the CLI's flags.
  const fix = hint.includes("--project") ? "Choose the folder of one project." : hint;
  return new DraftboxError({ status: 422, code: "invalid_project", detail, hint: fix });
}

export function requestOf(form: Form, project: string | undefined): Schemas["CreateSandbox"] {
  const given = (field: keyof Form) => form[field].trim() || undefined;
  const pids = given("pids");
  // It is sent as a number, where 0 would mean the default.
  if (pids && !/^0*[1-9]\d{0,8}$/.test(pids)) {
    const detail = `"${pids.slice(0, 40)}" is not a usable number of processes`;
    throw new DraftboxError({
      status: 400,
      code: "invalid_request",
      detail,
      hint: "Write a whole number, such as 512.",
    });
  }
  return {
    project,
    template: given("template"),
    machine: given("machine"),
    base: project && given("base"),
    from: project && !given("base") ? given("from") : undefined,
    profile: given("profile"),
    image: given("image"),
    secrets: given("secrets")?.split(" "),
    net: given("net"),
    allow: form.net === "none" ? undefined : (form.allow.match(/[^\s,]+/g) ?? undefined),
    name: given("name"),
    cpu: given("cpu"),
    memory: given("memory"),
    disk: given("disk"),
    pids: pids ? Number(pids) : undefined,
  };
}

const causes: [keyof Form, RegExp][] = [
  ["name", /^".*" cannot be a sandbox's name$/s],
  ["from", /^the project's repository has no commit |^cannot check the commit out/],
  ["cpu", /^cpu: |^this machine cannot enforce the cpu /],
  ["memory", /^memory: |^a memory limit |^this machine cannot enforce the memory /],
  ["disk", /^disk: |^a disk limit /],
  ["pids", /^(".*"|\d+) is not a usable number of processes$|^this machine cannot enforce the pids /s],
  ["allow", /^allow: |is not a (port|host's name or address)$|^a rule names a host|has a \* that /],
  ["profile", /^there is no profile |^the profile has /],
];

export function fieldOf(error: unknown, form: Form): keyof Form | undefined {
  if (!(error instanceof DraftboxError)) {
    return undefined;
  }
  const { code, message } = error;
  const inProfile = ["invalid_profile", "invalid_mount"].includes(code) && !message.includes("draftbox.yaml");
  const field =
    (code === "invalid_project" && "project") ||
    (code === "name_taken" && "name") ||
    causes.find(([, cause]) => cause.test(message))?.[0] ||
    (inProfile && "profile");
  // An empty field is not at fault: the value came from a file.
  return field && form[field].trim() ? field : undefined;
}
