// From what was typed in the Add dialog to a request.
import type { Schemas } from "@draftbox/sdk";
import { cleanPath } from "../create/request";
import { linesOf } from "../tools/words";

export const blankForm = {
  kind: "ssh",
  name: "",
  host: "",
  config: "",
  dir: "",
  context: "",
  image: "",
  kubeconfig: "",
  namespace: "",
  perPod: "",
  cpus: "",
  memory: "",
  disk: "",
  volume: "",
  storageClass: "",
  runtimeClass: "",
  selector: "",
  tolerations: "",
  privileged: "",
};
export type Form = typeof blankForm;

const pairsOf = (text: string) =>
  linesOf(text).map((line) => /^([^=\s]+)\s*=\s*(\S*)$/.exec(line)?.slice(1) as [string, string] | undefined);

/** What cannot be sent as it was typed. The manager judges all else. */
export function faultsOf(form: Form): Partial<Record<keyof Form, string>> {
  if (form.kind !== "kube") {
    return {};
  }
  // They are sent as numbers, where 0 would mean the default.
  const whole = (text: string) => (/^(0*[1-9]\d{0,3})?$/.test(text.trim()) ? undefined : "Write a whole number.");
  const pairs = pairsOf(form.selector);
  const twice = pairs.find((one) => pairs.some((other) => one?.[0] === other?.[0] && one?.[1] !== other?.[1]));
  const selector = pairs.includes(undefined)
    ? "Write each line as KEY=VALUE."
    : twice && "A key has two values, and no node has both.";
  const faults = Object.entries({ perPod: whole(form.perPod), cpus: whole(form.cpus), selector });
  return Object.fromEntries(faults.filter(([, fault]) => fault));
}

/** Only the chosen kind's fields are sent. `home` is what ~ stands for on the manager's computer. */
export function requestOf(form: Form, home: string | undefined): Schemas["AddMachine"] {
  const given = (field: keyof Form) => form[field].trim() || undefined;
  const number = (field: keyof Form) => Number(form[field]) || undefined;
  const path = (typed: string) => cleanPath(typed).replace(/^~(?=$|[/\\])/, (tilde) => home ?? tilde);
  const some = <T>(list: T[]) => (list.length > 0 ? list : undefined);
  const name = form.name.trim();
  if (form.kind === "ssh") {
    const dir = cleanPath(form.dir) || undefined;
    return { name, ssh: { host: form.host.trim(), config: path(form.config) || undefined, dir } };
  }
  const pairs = some(pairsOf(form.selector).filter((pair) => pair !== undefined));
  const volume = (["persistent", "none"] as const).find((each) => each === form.volume);
  return {
    name,
    cpus: number("cpus"),
    memory: given("memory"),
    disk: given("disk"),
    kube: {
      context: form.context.trim(),
      image: given("image"),
      kubeconfig: some(linesOf(form.kubeconfig).map(path)),
      namespace: given("namespace"),
      per_pod: number("perPod"),
      volume,
      storage_class: volume === "none" ? undefined : given("storageClass"),
      runtime_class: given("runtimeClass"),
      node_selector: pairs && Object.fromEntries(pairs),
      tolerations: some(linesOf(form.tolerations)),
      privileged: Boolean(form.privileged) || undefined,
    },
  };
}
