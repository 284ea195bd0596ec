import type { Schemas } from "@draftbox/sdk";
import { button } from "./find";
import { expect, expectAccessible, shoot, test } from "./fixtures";
import { withSSHD } from "./sshd";
import { enter, readyShell } from "./terminal";

test.slow();

test("an SSH host", async ({ page, world }) => {
  const host = await withSSHD(world);
  await world.open(page, "/machines");
  const dialog = page.getByRole("dialog");
  const field = (name: string) => dialog.getByRole("textbox", { name, exact: true });
  await expect(button(page, "Add an SSH host")).toBeVisible();
  await shoot(page, "remote-none");
  // A refusal is scrolled to as it comes.
  await page.setViewportSize({ width: 1000, height: 700 });
  await button(page, "Add an SSH host").click();
  await field("Name").fill("build");
  await field("Host").fill("far");
  await dialog.getByText("More options").click();
  await field("SSH config file").fill(host.config);
  await button(dialog, "Add machine").click();
  await expect(dialog.getByRole("alert")).toBeVisible();
  await shoot(page, "remote-add-refused");
  host.trust();
  await button(dialog, "Add machine").click();
  await expect(dialog).toBeHidden();
  await world.create("work", await world.project("shop"), "--machine", "build");
  await page.evaluate(() => location.assign("#/sandboxes/work/terminals?new=1"));
  await readyShell(page);
  await enter(page, "cat README.md");
  host.cut();
  await expect(button(page, "Try now")).toBeVisible();
  await shoot(page, "remote-unreachable-sandbox");
  await page.getByRole("tab", { name: "Changes" }).click();
  await shoot(page, "remote-unreachable-changes");
  await page.getByRole("link", { name: "Machines" }).click();
  await shoot(page, "remote-unreachable");
  host.mend();
  await expect(button(page, "Try now")).toBeHidden();
});

type Machine = Schemas["Machine"];

/** What the manager would list of a cluster with three pods. */
function cluster(): Machine[] {
  const warning = {
    code: "no_volume",
    message: "machine farm has no persistent volume, so unapplied work is lost if its pod is evicted or deleted",
    hint: "Apply your work early, or add a machine with --storage-class.",
  };
  const size = { cpus: 2, memory_bytes: 4 * 2 ** 30, disk_bytes: 20 * 2 ** 30 };
  const flags = { default: false, managed: true, resizable: false };
  const common = { ...size, ...flags, kind: "kube" as const, arch: "amd64", steps: [], sandboxes: 0, running: 0 };
  const pod = (id: string, fields: Partial<Machine>): Machine => ({
    ...common,
    name: `farm.${id}`,
    pool: "farm",
    where: `pod draftbox-4f1c09a2b7e3-${id}`,
    state: "running",
    warnings: [warning],
    ...fields,
  });
  const detail =
    "Unschedulable: 0/3 nodes are available: 1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, 2 Insufficient memory.";
  const started_at = new Date(Date.now() - 42_000).toISOString();
  const evicted = {
    code: "went_off",
    message: "pod draftbox-4f1c09a2b7e3-c07d55 was evicted (The node was low on resource: memory.)",
    hint: "Its drafts are gone with it. Remove its sandboxes, and make new ones.",
  };
  const pods = [
    pod("3fa91c", { sandboxes: 2, running: 2 }),
    pod("8be204", {
      state: "starting",
      steps: [
        { name: "schedule", title: "Find a node", state: "running", started_at, detail },
        { name: "pull", title: "Pull the image", state: "waiting" },
        { name: "guest", title: "Start the guest", state: "waiting" },
      ],
    }),
    pod("c07d55", { state: "absent", sandboxes: 1, warnings: [warning, evicted] }),
  ];
  const pool: Machine = {
    ...common,
    name: "farm",
    state: "running",
    where: "staging, namespace draftbox",
    sandboxes: 3,
    running: 2,
    members: pods.map(({ name }) => name),
    warnings: [warning],
    kube: { context: "staging", image: "example.com/draftbox-guest:1", per_pod: 4, volume: "none" },
  };
  return [pool, ...pods];
}

test("a cluster", async ({ page, world }) => {
  const machines = cluster();
  const pods = { api: "farm.3fa91c", docs: "farm.3fa91c", spike: "farm.c07d55" } as Record<string, string>;
  for (const name of Object.keys(pods)) {
    await world.cli("create", "--name", name, "--no-project");
  }
  const amend = <T>(path: string, edit: (real: T) => unknown, postData?: object) =>
    page.route(`**/v1/${path}`, async (route) => {
      await route.fulfill({ json: edit(await (await route.fetch({ postData })).json()) });
    });
  await amend<Machine[]>("machines", ([local]) => [local, ...machines]);
  await amend<Schemas["Sandbox"][]>("sandboxes", (all) =>
    all.map((sandbox) => ({ ...sandbox, machine: "farm", member: pods[sandbox.name] })),
  );
  const there = { machine: "farm", warnings: machines[0]?.warnings };
  await amend<Schemas["Preview"]>("previews", (real) => ({ ...real, sandbox: { ...real.sandbox, ...there } }), {});
  await world.open(page, "/machines");
  const pending = page.getByRole("listitem", { name: "farm.8be204" });
  await expect(pending).toContainText("Insufficient memory");
  await expectAccessible(page);
  await pending.scrollIntoViewIfNeeded();
  await shoot(page, "remote-cluster");

  await page.keyboard.press("n");
  await expect(page.getByRole("dialog")).toContainText("no persistent volume");
  await shoot(page, "remote-new-sandbox");
  await page.keyboard.press("Escape");
  await button(page, "Add a machine").click();
  await page.getByRole("radio", { name: "Kubernetes" }).click();
  await page.getByText("More options").click();
  await expectAccessible(page);
  await shoot(page, "remote-add-cluster");
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
