interface LineProblem {
  /** Absent for one in another file, such as the one that is extended. */
  line?: number;
  text: string;
}

/** Splits the manager's "FILE:LINE: text" lines. It gives none for an error that is about no line. */
export function problemsOf(message: string, name: string): LineProblem[] {
  const matches = message.split("\n").map((text) => /^.*?[/\\]([\w.-]+)\.ya?ml:(\d+): (.*)$/i.exec(text) ?? text);
  if (matches.every((match) => typeof match === "string")) {
    return [];
  }
  return matches.map((match) => {
    if (typeof match === "string") {
      return { text: match };
    }
    const [whole, file = "", line, text = ""] = match;
    return file.toLowerCase() === name.toLowerCase() ? { line: Number(line), text } : { text: whole };
  });
}
