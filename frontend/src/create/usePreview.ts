import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, body } from "../data/session";
import { findProject } from "./projects";
import { type Form, requestOf } from "./request";

const pause = 250;

/** What a sandbox made from the form would reach. While `stale`, the preview is that of other inputs. */
export function usePreview(form: Form) {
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
  });
  const stale = settled !== typed || isFetching;
  return { preview: error ? undefined : data, error: stale ? null : error, stale, refetch };
}
