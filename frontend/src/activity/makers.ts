import { useQuery } from "@tanstack/react-query";
import { useCallback, useEffect } from "react";
import { api, body } from "../data/session";

/** The names of the tokens that a person's own windows sign in with. */
const ownWindows = ["app", "browser"];

/** Names whoever made a sandbox or a run. It is "" until that is known. */
export function useMakers(ids: (string | undefined)[]): (id: string | undefined) => string {
  const { data, refetch, isFetching } = useQuery({
    queryKey: ["tokens", "makers"],
    queryFn: () => body(api().GET("/v1/tokens")),
  });
  // A token may be newer than the list.
  const strangers =
    data && [...new Set(ids)].filter((id) => id && id !== "owner" && !data.some((t) => t.id === id)).join();
  useEffect(() => {
    if (strangers) {
      void refetch();
    }
  }, [strangers, refetch]);
  return useCallback(
    (id) => {
      if (!id || id === "owner") {
        return id ? "you" : "";
      }
      const token = data?.find((each) => each.id === id);
      if (!token) {
        return data && !isFetching ? "a past token" : "";
      }
      // Only an owner's token is the user, whatever another one is called.
      if (token.role === "owner" && ownWindows.includes(token.name)) {
        return "you";
      }
      return token.name || `an unnamed ${token.role}`;
    },
    [data, isFetching],
  );
}
