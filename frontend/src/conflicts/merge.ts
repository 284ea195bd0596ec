// Puts a file together from a conflict's chunks and what the user chose for each.
import type { Schemas } from "@draftbox/sdk";

export type Chunk = Schemas["Chunk"];
export type Choice = { take: "project" | "draft" | "both" } | { take: "edit"; text: string };
export type Choices = ReadonlyMap<string, Choice>;

/** Names each chunk by its lines, so that a choice outlasts a write elsewhere in the file. */
export function keysOf(chunks: Chunk[]): string[] {
  const met = new Map<string, number>();
  return chunks.map(({ conflict, project, draft }) => {
    const sides = conflict ? JSON.stringify([project, draft]) : "";
    met.set(sides, (met.get(sides) ?? 0) + 1);
    return `${met.get(sides)}${sides}`;
  });
}

const newlineOf = ({ project, draft }: Chunk) => ((project || draft).includes("\r\n") ? "\r\n" : "\n");
const ended = (text: string, newline: string) => (text === "" || text.endsWith("\n") ? text : text + newline);

export function textOf(chunk: Chunk, choice: Choice): string {
  const newline = newlineOf(chunk);
  if (choice.take === "both") {
    return ended(chunk.project, newline) + chunk.draft;
  }
  if (choice.take !== "edit") {
    return chunk[choice.take];
  }
  // A text field has only line feeds, and its last line must not run into the next chunk.
  const text = choice.text.replace(/\r?\n/g, newline);
  return [chunk.project, chunk.draft].some((side) => side !== ended(side, newline)) ? text : ended(text, newline);
}

/** The whole file, once each conflict has a choice. */
export function contentOf(chunks: Chunk[], choices: Choices): string | undefined {
  const keys = keysOf(chunks);
  const parts = chunks.map((chunk, i) => {
    const choice = choices.get(keys[i] ?? "");
    return chunk.conflict ? choice && textOf(chunk, choice) : chunk.text;
  });
  return parts.includes(undefined) ? undefined : parts.join("");
}
