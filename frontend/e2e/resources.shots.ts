import { expect, shoot, test } from "./fixtures";

test("resources", async ({ page, world }) => {
  await world.create("fix-checkout", await world.project("shop"), "--cpu", "0.5", "--mem", "128m");
  const { limits } = JSON.parse(await world.cli("inspect", "fix-checkout", "--json"));
  expect(limits).toMatchObject({ cpu: 0.5, memory_bytes: 128 << 20 });
  await world.open(page, "/sandboxes/fix-checkout/resources");
  await expect(page.getByRole("figure", { name: "CPU" })).toContainText("0.00 of");
  await shoot(page, "resources-empty");

  const build = `for step in 1 2 3 4 5 6; do
    head -c 3M /dev/urandom >/tmp/part$step
    timeout $((step % 3 + 1)) xz -2 -T1 </dev/urandom >/dev/null; sleep 1
  done`;
  await world.sh("fix-checkout", `tail -f README.md & sleep 120 & ${build}`);
  await world.sh("fix-checkout", "exec dd if=/dev/zero of=/dev/null bs=200M count=1").catch(() => {});
  await world.sh("fix-checkout", "timeout 30 xz -4 -T1 </dev/urandom >/dev/null &");
  await expect(page.getByRole("figure", { name: "Memory" })).toContainText("Out of memory");
  await expect(page.getByRole("row", { name: /\d\d%/ })).toBeVisible();
  await shoot(page, "resources-busy");

  const json = {
    status: 503,
    code: "unavailable",
    detail: "the machine does not answer",
    hint: "Run `draftbox doctor`.",
  };
  await page.route("**/samples", (route) =>
    route.fulfill({ status: 503, contentType: "application/problem+json", json }),
  );
  await expect(page.getByRole("alert")).toBeVisible();
  await shoot(page, "resources-failing");

  await world.cli("stop", "fix-checkout");
  await expect(page.getByRole("heading", { name: "This sandbox is stopped" })).toBeVisible();
  await shoot(page, "resources-stopped");
});
