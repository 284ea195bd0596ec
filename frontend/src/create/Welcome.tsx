export function Welcome(_: { project?: string }) {
  return null;
}
