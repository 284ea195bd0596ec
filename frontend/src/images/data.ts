import type { Schemas } from "@draftbox/sdk";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { formatBytes, visible } from "../kit/format";
import type { Step } from "../kit/Waiting";

export type Image = Schemas["Image"];
type Transfer = Schemas["ImageTransfer"];

export const imagesQuery = queryOptions({ queryKey: ["images"], queryFn: () => body(api().GET("/v1/images")) });

export const refreshImages = () => queryClient.invalidateQueries({ queryKey: imagesQuery.queryKey });

const verbs: Record<Transfer["action"], string> = { pull: "Pulling", push: "Pushing", import: "Importing" };

function stepOf({ name, action, bytes, total_bytes: total, started_at }: Transfer): Step {
  return {
    name: `${verbs[action]} ${visible(name)}`,
    started: Date.parse(started_at),
    amount: total ? `${formatBytes(bytes)} of ${formatBytes(total)}` : formatBytes(bytes),
    share: total ? bytes / total : undefined,
  };
}

/** The pulls, pushes and imports that are under way. No event tells of them, so `expected` makes it look more often. */
export function useTransfers(expected = false): Step[] {
  const { data = [] } = useQuery({
    queryKey: ["image-transfers"],
    queryFn: () => body(api().GET("/v1/images/transfers")),
    refetchInterval: ({ state }) => (expected || state.data?.length ? 250 : 3000),
    gcTime: 0,
  });
  return data.map(stepOf);
}
