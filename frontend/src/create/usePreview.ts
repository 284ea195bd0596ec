import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, body } from "../data/session";
import { useMachine, useUsableMachines } from "../machines/data";
import { findProject } from "./projects";
import { blankForm, type Form, requestOf } from "./request";

const pause = 250;

/** What a sandbox made from the form would reach. While `stale`, the preview is that of other inputs. */
export function usePreview(form: Form, enabled = true) {
  const typed = JSON.stringify(form);
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), pause);
    return () => clearTimeout(timer);
  }, [typed]);

  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ["preview", settled],
    async queryFn({ signal }) {
      const asked = JSON.parse(settled) as Form;
      const request = requestOf(asked, await findProject(asked.project, signal));
      return body(api().POST("/v1/previews", { body: request, signal }));
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
    enabled,
  });
  const stale = settled !== typed || isFetching;
  return { preview: error ? undefined : data, error: stale ? null : error, stale, refetch };
}

/** The form without what can be refused, and has no say in the machine or the default limits. */
export const bareOf = ({ project, template, machine, profile }: Form) => ({
  ...blankForm,
  project,
  template,
  machine,
  profile,
});

/** The machine that a sandbox would be made on. Only the manager knows what its profile names. */
export function useDestination(form: Form | undefined) {
  const asks = useUsableMachines().length > 1 && form !== undefined && !form.machine;
  const { preview } = usePreview(bareOf(form ?? blankForm), asks);
  return useMachine(form?.machine || (asks ? preview?.sandbox.machine : undefined));
}
