import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, body } from "../data/session";

interface SetupSeen {
  started: number;
  ended?: number;
  /** The last line that it printed. */
  note?: string;
}

/** Follows the setup that a new sandbox of this project waits for. With no project it is "", and undefined while idle. */
export function useSetup(project: string | undefined): SetupSeen | undefined {
  const [times, setTimes] = useState<SetupSeen>();
  const running = useQuery({
    queryKey: ["setups", project],
    queryFn: () => body(api().GET("/v1/setups")),
    enabled: project !== undefined,
    refetchInterval: 400,
    gcTime: 0,
  }).data?.find(({ projects, ended }) => !ended && projects.includes(project ?? ""));
  const state = project === undefined ? "idle" : running ? "running" : "between";
  useEffect(() => {
    setTimes((old) => {
      if (state === "running") {
        return { started: old?.started ?? Date.now() };
      }
      return state === "idle" ? undefined : old && { ...old, ended: Date.now() };
    });
  }, [state]);
  const note = running?.output.split(/[\r\n]/).findLast((line) => line.trim());
  return times && { ...times, note: note?.slice(0, 200) };
}
