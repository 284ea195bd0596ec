import type { Schemas } from "@draftbox/sdk";
import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { queryClient, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { announceFailure } from "../kit/toast";

export type Machine = Schemas["Machine"];

export const isChanging = ({ state }: Machine) => state === "starting" || state === "stopping";

/** Asking starts no machine. Events tell of each change of state, but not of a start's progress. */
export const machinesQuery = queryOptions({
  queryKey: ["machines"],
  queryFn: () => body(api().GET("/v1/machines")),
  staleTime: 15_000,
  refetchInterval: ({ state }) => (state.data?.some(isChanging) ? 300 : 30_000),
});

/** With no name, the default machine. */
export function useMachine(name?: string): Machine | undefined {
  const select = (machines: Machine[]) => machines.find((each) => (name ? each.name === name : each.default));
  return useQuery({ ...machinesQuery, select }).data;
}

/** The machine that has a sandbox's draft. On a cluster that is its pod. */
export const holderOf = ({ machine, member }: Sandbox) => member ?? machine;

/** Whether nothing is known of a sandbox, since its machine does not answer. */
export function useAway(sandbox: Sandbox): boolean {
  const select = (all: Machine[]) =>
    all.some(({ name, state }) => state === "unreachable" && name === holderOf(sandbox));
  return useQuery({ ...machinesQuery, select }).data ?? false;
}

/** What a new sandbox there waits for: a pod of it that is starting, or else the machine itself. */
export function useAwaited(name?: string): Machine | undefined {
  const machine = useMachine(name);
  const pods = useQuery(machinesQuery).data?.filter(({ pool }) => pool && pool === machine?.name);
  return pods?.findLast(({ state }) => state === "starting") ?? machine;
}

/** Those that a sandbox could be made on. */
export function useUsableMachines(): Machine[] {
  const lacksLima = (each: Machine) => each.kind === "lima" && each.state === "absent" && each.problem && !each.default;
  return useQuery(machinesQuery).data?.filter((each) => !each.pool && !lacksLima(each)) ?? [];
}

/** Whether a call that needs this machine would have to wait for it. */
export function isOff(machine: Machine | undefined): machine is Machine {
  return machine?.managed === true && machine.state !== "running";
}

/** Shows what an action has done, ahead of its event. */
export function refreshMachines(): Promise<void> {
  void queryClient.invalidateQueries({ queryKey: ["sandboxes"] });
  return queryClient.invalidateQueries({ queryKey: machinesQuery.queryKey });
}

/** It is pending only until the machine is seen to be starting. */
export function useStart({ name }: Pick<Machine, "name">) {
  const { mutate, isPending } = useMutation({
    mutationFn: () => api().POST("/v1/machines/{name}/start", { params: { path: { name } } }),
    // A start that failed is told of in place, as the machine's problem. Of one that is still away, that has not changed.
    onError: (error) => refreshMachines().then(() => hasProblem(name) || announceFailure(error)),
    onSuccess: refreshMachines,
  });
  return { start: () => void (isPending || mutate()), isPending };
}

const hasProblem = (name: string) =>
  queryClient
    .getQueryData(machinesQuery.queryKey)
    ?.some((each) => each.name === name && each.problem && each.state !== "unreachable");
