// One uPlot graph, with the limit's line and the marks drawn over it.
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { cssVariable } from "../kit/theme";
import { headroom, lineOf, type Measure, type Moment, scaleOf } from "./series";

export interface View {
  moments: Moment[];
  limit: number;
  seconds: number;
}

export interface Plot {
  show(view: View): void;
  destroy(): void;
}

const formatAge = (at: number) => (at === 0 ? "now" : at % 60 === 0 ? `${-at / 60} min` : `${-at} s`);

/** Fills an element with a graph in the present theme. onPoint hears where the crosshair is. */
export function createPlot(element: HTMLElement, measure: Measure, onPoint: (at: number | null) => void): Plot {
  let view: View = { moments: [], limit: 0, seconds: 60 };
  let top = measure.floor;
  const [soft, sans] = [cssVariable("--text-soft"), cssVariable("--sans")];
  const axis = { stroke: soft, font: `11px ${sans}`, ticks: { show: false } };

  const drawMarks = (plot: UPlot) => {
    const { mark } = measure;
    const { ctx, bbox } = plot;
    const x = (at: number) => Math.round(plot.valToPos(Math.max(at, -view.seconds), "x", true));
    for (const [i, moment] of view.moments.entries()) {
      if (!mark?.on(moment) || moment.at < -view.seconds) {
        continue;
      }
      const [from, to] = [x((!moment.gap && view.moments[i - 1]?.at) || moment.at - 1), x(moment.at)];
      ctx.fillStyle = cssVariable(`--${mark.tone}`);
      if (mark.tone === "warn") {
        // Throttling lasts, and a kill is a moment.
        ctx.fillRect(from, bbox.top + bbox.height - 3 * UPlot.pxRatio, to - from, 3 * UPlot.pxRatio);
      } else {
        ctx.fillRect(to - UPlot.pxRatio, bbox.top, 2 * UPlot.pxRatio, bbox.height);
      }
    }
  };

  const drawLimit = (plot: UPlot) => {
    if (view.limit === 0 || view.limit > top) {
      return;
    }
    const { ctx, bbox } = plot;
    const px = UPlot.pxRatio;
    const y = Math.round(plot.valToPos(view.limit, "y", true));
    ctx.fillStyle = soft;
    for (let x = 0; x < bbox.width; x += 7 * px) {
      ctx.fillRect(bbox.left + x, y, Math.min(4 * px, bbox.width - x), px);
    }
    Object.assign(ctx, { font: `${11 * px}px ${sans}`, textAlign: "left", textBaseline: "bottom" });
    ctx.fillText(`Limit ${measure.long(view.limit)}`, bbox.left + 2 * px, y - 2 * px);
  };

  const size = () => ({ width: element.clientWidth, height: element.clientHeight });
  const plot = new UPlot(
    {
      ...size(),
      padding: [4, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false }, sync: { key: "resources" } },
      scales: { x: { time: false, range: () => [-view.seconds, 0] }, y: { range: () => [0, top * headroom] } },
      axes: [
        {
          ...axis,
          size: 22,
          grid: { show: false },
          splits: () => (view.seconds === 60 ? [-60, -45, -30, -15, 0] : [-300, -240, -180, -120, -60, 0]),
          values: (_, splits) => splits.map(formatAge),
        },
        {
          ...axis,
          size: 58,
          grid: { stroke: cssVariable("--line"), width: 1 },
          splits: () => [0, top / 2, top],
          values: (_, splits) => splits.map((value) => (value === 0 ? "0" : measure.short(value))),
        },
      ],
      series: [
        {},
        { stroke: cssVariable("--text"), fill: cssVariable("--fill-strong"), width: 1.5, points: { show: false } },
      ],
      hooks: {
        draw: [
          (plot) => {
            // uPlot assumes that the canvas keeps the styles it last set.
            plot.ctx.save();
            drawLimit(plot);
            drawMarks(plot);
            plot.ctx.restore();
          },
        ],
        setCursor: [
          (plot) => {
            const { left = -1 } = plot.cursor;
            onPoint(left < 0 ? null : plot.posToVal(left, "x"));
          },
        ],
      },
    },
    [[], []],
    element,
  );
  const resizes = new ResizeObserver(() => plot.setSize(size()));
  resizes.observe(element);

  return {
    show(next) {
      view = next;
      const [xs, ys] = lineOf(view.moments, measure);
      top = scaleOf(Math.max(0, ...ys.map((y) => y ?? 0)), view.limit, measure.floor);
      // The empty ends keep the axes in place when there are no samples.
      plot.setData([
        [-3600, ...xs, 1],
        [null, ...ys, null],
      ]);
    },
    destroy() {
      resizes.disconnect();
      plot.destroy();
    },
  };
}
