/** The arguments that a schema names: the required ones, then the others with a question mark. It may be anything. */
export function argumentsOf(schema: unknown): string {
  const { properties, required } = Object(schema) as { properties?: unknown; required?: unknown };
  const names = properties && typeof properties === "object" ? Object.keys(properties) : [];
  const needed = new Set(Array.isArray(required) ? required : []);
  const optional = names.filter((name) => !needed.has(name)).map((name) => `${name}?`);
  return [...names.filter((name) => needed.has(name)), ...optional].join(", ");
}

export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
