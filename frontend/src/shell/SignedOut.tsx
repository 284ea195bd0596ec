import { openSession } from "../data/session";
import { desktop } from "../desktop";
import { Problem } from "../kit/Banner";
import { CommandLine } from "../kit/Copy";

export function SignedOut({ why }: { why?: unknown }) {
  return (
    <main className="signed-out stack">
      <img src="/icon.svg" alt="" width={48} height={48} />
      <h1>{desktop ? "Draftbox could not start" : "Sign in to Draftbox"}</h1>
      {why !== undefined && <Problem error={why} retry={desktop && openSession} />}
      {!desktop && (
        <>
          <p className="soft">Run this on your computer. It gives a link that signs one browser in for 12 hours.</p>
          <CommandLine text="draftbox ui" />
        </>
      )}
    </main>
  );
}
