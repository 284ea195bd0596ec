import { expect, test } from "vitest";
import type { Machine } from "./data";
import { podsInWords, removalOf, stateInWords, stepsOf, waitInWords, withoutEchoes } from "./words";

const [started_at, ended_at] = ["2026-01-01T00:00:00Z", "2026-01-01T00:00:05Z"];
const download = { name: "download", title: "Download", started_at, detail: "( 1/3) 🕐 heard" } as const;

test("a step has a bar only while it runs towards a known size", () => {
  const steps = stepsOf({
    steps: [
      { ...download, state: "running", bytes: 1 << 20, total_bytes: 4 << 20 },
      { ...download, state: "running", bytes: 5 << 20, total_bytes: 4 << 20 },
      { ...download, state: "running", bytes: 1 << 20 },
      { ...download, state: "done", bytes: 3 << 20, total_bytes: 4 << 20, ended_at },
      { ...download, state: "failed", bytes: 1 << 20, total_bytes: 4 << 20, ended_at },
    ],
  });
  expect(steps.map(({ amount, share, note, failed }) => [amount, share, note, failed])).toEqual([
    ["1 MiB of 4 MiB", 0.25, "heard", false],
    ["5 MiB of 4 MiB", 1, "heard", false],
    ["1 MiB", undefined, "heard", false],
    ["4 MiB", undefined, undefined, false],
    ["1 MiB of 4 MiB", undefined, undefined, true],
  ]);
});

test("a step that had nothing to do is over, and one that waits has not begun", () => {
  const [idle, waiting] = stepsOf({
    steps: [
      { name: "download", title: "Download", state: "done" },
      { name: "boot", title: "Boot", state: "waiting" },
    ],
  });
  expect([idle?.started, Boolean(idle?.ended)]).toEqual([undefined, true]);
  expect([waiting?.started, waiting?.ended, waiting?.amount]).toEqual([undefined, undefined, undefined]);
});

const machine = (fields: Partial<Machine>) => ({ state: "absent", sandboxes: 0, ...fields }) as Machine;

test("only the VM is spoken of as one", () => {
  const kinds = [{ kind: "lima" }, { kind: "ssh" }, { kind: "kube" }, { kind: "kube", pool: "farm" }] as const;
  const all = kinds.map((kind) => machine({ ...kind, sandboxes: 2 }));
  expect(all.map(removalOf).map(({ verb, effect }) => [verb, /VM/.test(effect), /2 sandboxes/.test(effect)])).toEqual([
    ["Delete", true, true],
    ["Remove", false, true],
    ["Remove", false, true],
    ["Delete", false, true],
  ]);
  expect(all.map((each) => waitInWords(each)?.includes("minutes"))).toEqual([true, false, false, false]);
  expect(all.map(stateInWords)).toEqual(["Not made yet", "Not made yet", "No pods", "Gone"]);
});

test("a cluster and its pods say each thing once", () => {
  const said = (code: string) => ({ code, message: code, hint: "" });
  const pod = machine({ state: "broken", warnings: [said("no_volume"), said("went_off")], problem: said("no image") });
  expect(withoutEchoes({ ...pod, warnings: [said("no_volume")] }, [pod])).toMatchObject([
    { warnings: [said("no_volume")], problem: undefined },
    [{ warnings: [said("went_off")], problem: said("no image") }],
  ]);
  const away = (name: string) => machine({ state: "unreachable", problem: said(name) });
  const [pool, pods] = withoutEchoes(away("a"), [away("a"), away("b"), pod]);
  expect([pool, ...pods].map(({ problem }) => problem?.code)).toEqual(["a", undefined, undefined, "no image"]);
});

test("what weakens a cluster's pods is named", () => {
  const words = podsInWords({ context: "c", per_pod: 1, volume: "none", privileged: true });
  expect(words).toBe("One for each sandbox · no volume · privileged");
});
