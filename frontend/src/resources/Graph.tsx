import { useEffect, useId, useRef, useState } from "react";
import { useStore } from "../kit/store";
import { theme } from "../kit/theme";
import { createPlot, type Plot, type View } from "./plot";
import { type Measure, momentAt } from "./series";

interface GraphProps extends View {
  measure: Measure;
  /** Where the shared crosshair is. */
  pointed: number | null;
  onPoint(at: number | null): void;
}

function reading(measure: Measure, value: number | undefined, limit: number): [string, string] {
  if (limit > 0) {
    return [value === undefined ? "–" : measure.short(value), `of ${measure.long(limit)}`];
  }
  return [value === undefined ? "–" : measure.long(value), "· no limit is enforced"];
}

export function Graph({ measure, moments, limit, seconds, pointed, onPoint }: GraphProps) {
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<Plot>();
  const colours = useStore(theme);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a plot reads the theme's colours when it is made
  useEffect(() => {
    const made = element.current ? createPlot(element.current, measure, onPoint) : undefined;
    setPlot(made);
    return () => made?.destroy();
  }, [measure, onPoint, colours]);
  useEffect(() => plot?.show({ moments, limit, seconds }), [plot, moments, limit, seconds]);

  const moment = pointed === null ? moments.at(-1) : momentAt(moments, pointed);
  const [value, rest] = reading(measure, moment && measure.value(moment), limit);
  const { mark } = measure;
  const marked = moments.filter((each) => mark?.on(each) && (pointed === null ? each.at >= -seconds : each === moment));
  const age = Math.round(-(marked.at(-1)?.at ?? 0));
  return (
    <figure className="resources-graph card" aria-labelledby={id}>
      <figcaption>
        <div className="row">
          <h2 id={id} className="grow">
            {measure.name}
          </h2>
          {mark && marked.length > 0 && (
            <span className={`badge ${mark.tone}`}>
              {mark.words(marked)}
              {pointed === null && age > 2 && `, ${age < 60 ? `${age} s` : `${Math.floor(age / 60)} min`} ago`}
            </span>
          )}
        </div>
        <p className="soft clip">
          <strong>{value}</strong> {rest}
        </p>
      </figcaption>
      <div className="resources-plot" ref={element} aria-hidden />
    </figure>
  );
}
