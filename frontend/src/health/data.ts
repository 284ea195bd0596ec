import { useQuery } from "@tanstack/react-query";
import { doctorQuery } from "../data/queries";
import { useMachine } from "../machines/data";

/** The doctor's checks, for screens that only mention them. Its trial sandbox is no reason to start a machine, or to ask for a pod. */
export function useChecks() {
  const machine = useMachine();
  return useQuery({ ...doctorQuery, enabled: machine?.state === "running" && machine.kind !== "kube" }).data;
}
