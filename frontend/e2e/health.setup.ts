import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { World } from "./world";

/** Gives a world that has not started a PATH with no bwrap. It returns what puts that right. */
export function withoutBwrap(world: World): () => void {
  const bin = join(world.root, "bin");
  const folders = world.env.PATH.split(":");
  const link = (name: string) =>
    symlinkSync(folders.map((folder) => join(folder, name)).find(existsSync) ?? name, join(bin, name));
  mkdirSync(bin);
  ["sh", "chmod", "rm"].forEach(link);
  world.env.PATH = bin;
  return () => link("bwrap");
}
