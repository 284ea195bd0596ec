import { formatTime } from "./format";

const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const minute = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** A time that fits a table's column. */
export function When({ time }: { time: string }) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={time} title={formatTime(time)}>
      {today ? `Today, ${minute.format(date)}` : day.format(date)}
    </time>
  );
}
