/** Escapes text for a URL. The lone surrogates U+DC80 to U+DCFF become the bytes that they stand for. */
export function encodeText(text: string): string {
  return text
    .split(/([\udc80-\udcff])/u)
    .map((part, i) => (i % 2 ? `%${(part.charCodeAt(0) & 0xff).toString(16).toUpperCase()}` : encodeURIComponent(part)))
    .join("");
}

/** Writes a query, with a list's name once for each of its values. */
export function serializeQuery(query: Record<string, unknown>): string {
  return Object.entries(query)
    .flatMap(([name, values]) =>
      [values]
        .flat()
        .filter((value) => value !== undefined && value !== null)
        .map((value) => `${encodeText(name)}=${encodeText(String(value))}`),
    )
    .join("&");
}
