// What a profile's settings mean, in words.
import type { Schemas } from "@draftbox/sdk";
import { count, formatBytes, formatDuration } from "../kit/format";

const networks: Record<string, { brief: string; title: string; note: string }> = {
  none: { brief: "no network", title: "No network", note: "It reaches only its own loopback." },
  listed: {
    brief: "listed hosts only",
    title: "Only the listed hosts",
    note: "Any host that is neither listed nor granted is refused.",
  },
  ask: {
    brief: "new hosts ask",
    title: "Unknown hosts need your approval",
    note: "A connection to a host that is neither listed nor granted waits for your answer.",
  },
  public: {
    brief: "public internet",
    title: "The public internet, but no private address",
    note: "It can send what it reads to any public host.",
  },
};

export const networkInBrief = (net: string) => networks[net]?.brief ?? `network: ${net}`;
export const networkInWords = (net: string) => networks[net]?.title ?? net;
export const networkNote = (net: string) => networks[net]?.note;

const syscalls: Record<string, string> = {
  minimal: "Enough for shells, git and scripts, with no IP sockets",
  default: "Enough for compilers, package managers and servers",
  development: "Enough for compilers, servers, debuggers and profilers",
};

export function syscallsInWords(seccomp: string): string {
  return syscalls[seccomp] ?? `Those that its own filter allows (${seccomp})`;
}

/** The limits that are set. */
export function limitsInWords(limits: Schemas["Limits"]): string[] {
  const { cpu, memory_bytes, pids, disk_bytes, timeout_seconds, lifetime_seconds } = limits;
  return [
    cpu > 0 && count(cpu, "CPU"),
    memory_bytes > 0 && `${formatBytes(memory_bytes)} of memory`,
    pids > 0 && count(pids, "process", "processes"),
    disk_bytes > 0 && `${formatBytes(disk_bytes)} of disk`,
    timeout_seconds > 0 && `${formatDuration(timeout_seconds)} for a run`,
    lifetime_seconds > 0 && `stops after ${formatDuration(lifetime_seconds)}`,
  ].filter((limit) => limit !== false);
}
