import type { Schemas } from "@draftbox/sdk";

type Given = Schemas["GivenSecret"];

export const forms: Record<Given["form"], string> = {
  placeholder: "Placeholder",
  file: "Real value, in a file",
  env: "Real value, in a variable",
};

/** Reads NAME, NAME:file or NAME:env. */
export function parseGiven(text: string): Given {
  const [name = "", form] = text.split(":");
  return { name, form: form === "file" || form === "env" ? form : "placeholder" };
}

export const formatGiven = ({ name, form }: Given) => (form === "placeholder" ? name : `${name}:${form}`);

/** A pasted key brings spaces and a line's end with it. A value of several lines is kept as it is. */
export const cleanValue = (typed: string) => (typed.trim().includes("\n") ? typed : typed.trim());

// A backslash escapes only a quote, a space or itself, so that a Windows path can be typed as it is.
const piece = /\\(['"\\ ])|'([^']*)'|"([^"]*)"|([^\s'"])/g;
const word = new RegExp(`(?:${piece.source})+`, "g");

/** The words of a command line, or undefined if a quote is left open. */
export function splitCommand(line: string): string[] | undefined {
  if (line.replace(word, "").trim()) {
    return undefined;
  }
  return (line.match(word) ?? []).map((each) => each.replace(piece, "$1$2$3$4"));
}
