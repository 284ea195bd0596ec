import { DraftboxError } from "@draftbox/sdk";
import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, body } from "../data/session";
import { shorten } from "../kit/hostPaths";
import { cleanPath, projectRefusal } from "./request";

export const projectsQuery = queryOptions({ queryKey: ["projects"], queryFn: () => body(api().GET("/v1/projects")) });

const getFolder = (path: string, signal?: AbortSignal) =>
  body(api().GET("/v1/folders", { params: { query: { path } }, signal }));

export const folderQuery = (path: string) =>
  queryOptions({ queryKey: ["folder", path], queryFn: ({ signal }) => getFolder(path, signal) });

/** Returns a function that writes the home folder as ~. */
export function useShortPath(): (path: string) => string {
  const home = useQuery({ ...folderQuery("~"), staleTime: 60_000 }).data?.path;
  return (path) => shorten(path, home);
}

/** Turns what was typed into a project's whole path, or refuses it. Nothing typed is no project. */
export async function findProject(typed: string, signal?: AbortSignal): Promise<string | undefined> {
  const path = cleanPath(typed);
  if (typed.trim() === "") {
    return undefined;
  }
  const folder = await getFolder(path, signal).catch((error: unknown) => {
    const aboutPath = error instanceof DraftboxError && [400, 404, 422].includes(error.status);
    throw aboutPath ? projectRefusal(error.message, error.hint) : error;
  });
  if (folder.refusal) {
    throw projectRefusal(folder.refusal.detail, folder.refusal.hint);
  }
  return folder.path;
}
