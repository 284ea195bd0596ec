// Turns samples into what a graph draws.
import type { Schemas } from "@draftbox/sdk";
import { count, formatBytes } from "../kit/format";

export type Sample = Schemas["Sample"];

/** A sample at its place in the window: seconds from now, so never above 0. */
export type Moment = Sample & { at: number };

export interface Measure {
  name: string;
  value(sample: Sample): number | undefined;
  /** Zero where none is enforced. */
  limit(limits: Schemas["Limits"]): number;
  /** The smallest scale, so that an idle sandbox's noise stays flat. */
  floor: number;
  short(value: number): string;
  long(value: number): string;
  mark?: { tone: "warn" | "bad"; on(sample: Sample): boolean; words(marked: Sample[]): string };
}

export const formatCores = (cores: number) => count(Number(cores.toFixed(3)), "core");

const bytes = { floor: 4 << 20, short: formatBytes, long: formatBytes };

export const measures: Measure[] = [
  {
    name: "CPU",
    value: (sample) => sample.cpu,
    limit: (limits) => limits.cpu,
    floor: 0.5,
    short: (cores) => cores.toFixed(2),
    long: formatCores,
    mark: { tone: "warn", on: (sample) => sample.throttled, words: () => "Throttled" },
  },
  {
    name: "Memory",
    value: (sample) => sample.memory_bytes,
    limit: (limits) => limits.memory_bytes,
    ...bytes,
    mark: {
      tone: "bad",
      on: (sample) => sample.oom_kills > 0,
      words: (marked) => `Out of memory: ${marked.reduce((sum, sample) => sum + sample.oom_kills, 0)} killed`,
    },
  },
  {
    name: "Processes",
    value: (sample) => sample.pids,
    limit: (limits) => limits.pids,
    floor: 16,
    short: (n) => n.toLocaleString(),
    long: (n) => n.toLocaleString(),
  },
  { name: "Disk", value: (sample) => sample.disk_bytes, limit: (limits) => limits.disk_bytes, ...bytes },
];

/** The samples of the last seconds, and the one before them, from which the line enters. */
export function inWindow({ samples, now }: Pick<Schemas["Samples"], "samples" | "now">, seconds: number): Moment[] {
  const end = Date.parse(now);
  const moments = samples.map((sample) => ({ ...sample, at: Math.min((Date.parse(sample.time) - end) / 1000, 0) }));
  return moments.filter((moment, i) => {
    const next = moments[i + 1];
    return moment.at >= -seconds || (next !== undefined && !next.gap && next.at > -seconds);
  });
}

/** A line's points, with a null wherever nothing was measured. */
export function lineOf(moments: Moment[], measure: Measure): [number[], (number | null)[]] {
  const points = moments.flatMap((moment, i) => {
    const point = { x: moment.at, y: measure.value(moment) ?? null };
    const before = moments[i - 1];
    return moment.gap && before ? [{ x: (before.at + moment.at) / 2, y: null }, point] : [point];
  });
  return [points.map(({ x }) => x), points.map(({ y }) => y)];
}

/** The room above the top step. It holds the limit's label, and a load that wavers about a step. */
export const headroom = 1.2;

/** The scale's top step. Steps double, so it seldom moves, and it reaches for a limit that is near. */
export function scaleOf(peak: number, limit: number, floor: number): number {
  const step = (value: number) => 2 ** Math.ceil(Math.log2(value));
  const needed = step(Math.max(peak / headroom, Math.min(floor, limit || floor)));
  return limit > needed && limit <= needed * 4 ? step(limit) : needed;
}

/** The sample that a place in the window stands for. In a gap there is none. */
export function momentAt(moments: Moment[], at: number): Moment | undefined {
  const i = moments.findIndex((moment) => moment.at >= at);
  const [before, after] = i < 0 ? [moments.at(-1), undefined] : [moments[i - 1], moments[i]];
  const nearest = before && (!after || at - before.at < after.at - at) ? before : after;
  const joined = before && after && !after.gap;
  return nearest && (joined || Math.abs(nearest.at - at) <= 1) ? nearest : undefined;
}
