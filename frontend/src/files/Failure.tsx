import { connected } from "../data/live";
import { Problem } from "../kit/Banner";
import { useStore } from "../kit/store";

/** Why some content is missing. While the manager is away the shell's banner says so, and it is fetched on its return. */
export function Failure({ error, retry }: { error: unknown; retry(): void }) {
  return useStore(connected) ? (
    <Problem flush error={error} retry={retry} />
  ) : (
    <p className="waiting">Waiting for the manager…</p>
  );
}
