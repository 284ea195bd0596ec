import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { connected } from "../data/live";
import { infoQuery } from "../data/queries";
import { desktop } from "../desktop";
import { Banner } from "../kit/Banner";
import { Button } from "../kit/Button";
import { useStore } from "../kit/store";

/** Tells that another version has taken the manager's place. It never reloads by itself, which could lose an edit. */
export function Replaced() {
  const version = useQuery(infoQuery).data?.version;
  const online = useStore(connected);
  const [first, setFirst] = useState(version);
  if (version && !first) {
    setFirst(version);
  }
  if (!online || !first || version === first) {
    return null;
  }
  // The app has its page built in, so a reload would bring the same one.
  const reload = !desktop && <Button onClick={() => location.reload()}>Reload</Button>;
  return (
    <Banner flush title={`Draftbox is now version ${version}`} action={reload}>
      {desktop
        ? `This window is still ${first}. Close it and open it again. Sandboxes go on.`
        : `This page is still ${first}, and parts of it may fail until you reload. Sandboxes go on.`}
    </Banner>
  );
}
