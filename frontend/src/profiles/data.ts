import { queryOptions } from "@tanstack/react-query";
import { profilesQuery, queryClient } from "../data/queries";
import { api, body } from "../data/session";
import { confirm } from "../kit/Dialog";
import { navigate } from "../routes";
import { edits, fresh, isChanged, setEdit } from "./edits";

export const filesQuery = queryOptions({
  queryKey: ["profiles", "files"],
  queryFn: () => body(api().GET("/v1/profiles/files")),
});

export const sourceQuery = (name: string) =>
  queryOptions({
    queryKey: ["profiles", "source", name],
    queryFn: async () => {
      const source = await body(api().GET("/v1/profiles/{name}/source", { params: { path: { name } } }));
      // As a textarea would have it.
      return { ...source, yaml: source.yaml.replace(/\r\n?/g, "\n") };
    },
  });

/** The keys of the files and the sources start with the list's. */
export const refreshProfiles = () => queryClient.invalidateQueries({ queryKey: profilesQuery.queryKey });

export const profileRoute = (name: string) => `/profiles/${encodeURIComponent(name)}`;

const starter = `description: ""
extends: standard

# mem: 4g
# hide: ["secrets/**"]
# mounts:
#   - {host: ~/datasets, guest: /mnt/data, mode: ro}
`;

/** Opens the editor on a new profile. Without a text, it returns to one that was begun. */
export async function beginProfile(yaml?: string): Promise<void> {
  const begun = edits.get().get(fresh);
  const question = {
    title: "Discard the profile that you began?",
    body: "It has not been saved.",
    action: "Discard",
    danger: true,
  };
  if (!begun || !isChanged(fresh, begun) || (yaml !== undefined && (await confirm(question)))) {
    setEdit(fresh, { name: "", yaml: yaml ?? starter, before: yaml ?? starter });
  }
  navigate(profileRoute(fresh));
}
