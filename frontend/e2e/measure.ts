// What the UI's benchmarks share. Each sets its figures beside an idle page's, from the same run.
import type { Page } from "@playwright/test";

/** The milliseconds between the page's frames while work goes on. At 60 Hz an idle page has 16.7. */
export async function frames(page: Page, work: () => Promise<unknown>): Promise<number[]> {
  const recording = await page.evaluateHandle(() => {
    const state = { times: [] as number[], over: false };
    let last = performance.now();
    requestAnimationFrame(function frame() {
      const now = performance.now();
      state.times.push(now - last);
      last = now;
      if (!state.over) {
        requestAnimationFrame(frame);
      }
    });
    return state;
  });
  await work();
  return recording.evaluate((state) => {
    state.over = true;
    return state.times.slice(1);
  });
}

export function idleFrames(page: Page): Promise<number[]> {
  return frames(page, () => page.waitForTimeout(2000));
}

function percentile(times: number[], share: number): number {
  return times.toSorted((a, b) => a - b)[Math.min(Math.floor(times.length * share), times.length - 1)] ?? Number.NaN;
}

/** Prints a row of times in milliseconds, with its ratio to a baseline at the 95th percentile. */
export function report(name: string, times: number[], baseline?: number[]): void {
  const figures = Object.entries({ p50: 0.5, p95: 0.95, max: 1 }).map(
    ([label, share]) => `${label} ${percentile(times, share).toFixed(1).padStart(6)} ms`,
  );
  const ratio = baseline ? `  p95 ${(percentile(times, 0.95) / percentile(baseline, 0.95)).toFixed(2)} times idle` : "";
  console.log(`${name.padEnd(52)} ${figures.join("  ")}${ratio}`);
}
