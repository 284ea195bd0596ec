const [width, height] = [58, 14];

/** CPU use, on a scale of at least one core. A negative value is a gap. */
export function Sparkline({ cores }: { cores: number[] }) {
  const top = Math.max(1, ...cores);
  const step = width / Math.max(cores.length - 1, 1);
  const path = cores.map((value, i) => {
    const point = `${(i * step).toFixed(1)} ${(height - 1 - (value / top) * (height - 2)).toFixed(1)}`;
    return value < 0 ? "" : (cores[i - 1] ?? -1) < 0 ? `M${point}h0` : `L${point}`;
  });
  return (
    <svg className="sparkline" width={width} height={height} aria-hidden>
      <path className="sparkline-floor" d={`M0 ${height - 1}H${width}`} />
      <path d={path.join("")} />
    </svg>
  );
}
