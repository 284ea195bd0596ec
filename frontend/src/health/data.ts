import { useQuery } from "@tanstack/react-query";
import { doctorQuery } from "../data/queries";
import { useMachine } from "../machines/data";

/** The doctor's checks, for screens that only mention them. Its trial sandbox is no reason to boot a VM. */
export function useChecks() {
  return useQuery({ ...doctorQuery, enabled: useMachine()?.state === "running" }).data;
}
