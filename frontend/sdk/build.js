// Makes what `npm pack` takes. The UI imports the source instead, and `npm run lint` checks the types.
import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";

const here = (path) => new URL(path, import.meta.url);
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

rmSync(here("dist"), { recursive: true, force: true });
execFileSync(process.execPath, [tsc, "--project", "tsconfig.build.json"], { cwd: here("."), stdio: "inherit" });
copyFileSync(here("../../LICENSE"), here("LICENSE"));
