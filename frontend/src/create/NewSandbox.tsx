export function openNewSandbox(_project?: string): void {}

export function NewSandbox() {
  return null;
}
