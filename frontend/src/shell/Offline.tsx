import { connected } from "../data/live";
import { connection } from "../data/session";
import { desktop } from "../desktop";
import { Banner } from "../kit/Banner";
import { Button } from "../kit/Button";
import { useStore } from "../kit/store";
import { announceFailure } from "../kit/toast";

export function Offline() {
  if (useStore(connected)) {
    return null;
  }
  const start = desktop && <Button onClick={() => connection(true).catch(announceFailure)}>Start the manager</Button>;
  return (
    <Banner flush tone="warn" title="The manager is not answering" action={start}>
      <span className="prose">
        Drafts are safe, but what you see may be out of date.
        {!desktop && (
          <>
            {" "}
            Run <code>draftbox endpoint</code> to start it, and this page reconnects.
          </>
        )}
      </span>
    </Banner>
  );
}
