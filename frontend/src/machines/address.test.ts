import { expect, test } from "vitest";
import { blankForm, faultsOf, requestOf } from "./address";

test("only the chosen kind is sent, and ~ is expanded only where it means this computer", () => {
  const form = { ...blankForm, name: " a ", host: " me@b ", config: ' "~/c d" ', dir: "~/e", context: "f", cpus: "x" };
  expect(faultsOf(form)).toEqual({});
  expect(requestOf(form, "/home/$&")).toEqual({ name: "a", ssh: { host: "me@b", config: "/home/$&/c d", dir: "~/e" } });
  expect(requestOf({ ...form, kind: "kube", cpus: " " }, "/h")).toEqual({ name: "a", kube: { context: "f" } });
});

test("a cluster's lists go by lines, however those end", () => {
  const lists = { kubeconfig: "~/a\r\n\r\n~b/c", selector: " k = v \r\nempty=\nk=v", tolerations: "gpu:NoSchedule\n" };
  const form = { ...blankForm, ...lists, kind: "kube", perPod: " 01", volume: "none", storageClass: "fast" };
  expect(faultsOf(form)).toEqual({});
  expect(requestOf({ ...form, privileged: "yes" }, "/h").kube).toEqual({
    context: "",
    kubeconfig: ["/h/a", "~b/c"],
    node_selector: { k: "v", empty: "" },
    tolerations: ["gpu:NoSchedule"],
    per_pod: 1,
    volume: "none",
    privileged: true,
  });
});

test("nothing is dropped for being unreadable", () => {
  const faults = (fields: object) => Object.keys(faultsOf({ ...blankForm, kind: "kube", ...fields }));
  for (const number of ["0", "-1", "1.5", "1e3", "many"]) {
    expect(faults({ perPod: number, cpus: number }), number).toEqual(["perPod", "cpus"]);
  }
  for (const selector of ["gpu", "=v", "a=1 b=2", "a=1\na=2"]) {
    expect(faults({ selector }), selector).toEqual(["selector"]);
  }
});
