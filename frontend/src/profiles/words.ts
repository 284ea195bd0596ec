// What a profile's settings mean, in words.
import type { Schemas } from "@draftbox/sdk";
import { count, formatBytes, formatDuration } from "../kit/format";

/** What a profile asks for and does not get yet. Drop each line as its feature arrives. */
export function notInForce({ net, commands }: Schemas["Profile"]): string[] {
  return [
    net !== "" && net !== "none" && "Sandboxes have no network yet, so every network mode acts as none.",
    commands !== undefined && "Command rules are not enforced yet, so no sandbox can be made from this profile.",
  ].filter((line) => line !== false);
}

const networks: Record<string, string> = {
  none: "No network",
  listed: "Only the listed hosts",
  ask: "Unknown hosts need your approval",
  public: "The public internet, but no private address",
};

export function networkInWords(net: string): string {
  return networks[net] ?? net;
}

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
