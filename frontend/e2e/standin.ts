// The machine lima without a VM: the real driver and guest, through the checkout's e2e/standin.
import { execFile } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Page } from "@playwright/test";
import { checkout, type World } from "./world";

type Switch = `${"hold" | "fail"}-${"download" | "boot" | "provision"}`;

/** Gives a world that has not started the stand-in, and returns its switches. */
export async function withStandIn(world: World, preferred: "lima" | "local" = "lima") {
  const [bin, switches] = [join(world.root, "lima"), join(world.root, "switches")];
  const limactl = join(bin, "limactl");
  await promisify(execFile)("go", ["build", "-o", limactl, "./e2e/standin"], {
    cwd: checkout,
    env: { ...process.env, CGO_ENABLED: "0" },
  });
  symlinkSync("limactl", join(bin, "ssh"));
  mkdirSync(switches);
  Object.assign(world.env, {
    DRAFTBOX_LIMACTL: limactl,
    DRAFTBOX_MACHINE: preferred,
    STANDIN_DIR: switches,
    STANDIN_HIDE: world.root,
  });
  return {
    on: (...names: (Switch | "noise")[]) => {
      for (const name of names) {
        writeFileSync(join(switches, name), name === "noise" ? "<img src=x onerror=alert(1)>\u202e\n" : "");
      }
    },
    off: (name: Switch) => rmSync(join(switches, name)),
  };
}

const titles = { download: "Download Linux", boot: "Boot the VM", provision: "Install tools" };

/** One step of a machine's start. */
export const stepOf = (page: Page, name: keyof typeof titles) =>
  page
    .getByRole("list", { name: "Start of lima" })
    .getByRole("listitem")
    .filter({ has: page.getByText(titles[name], { exact: true }) });
