import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

interface LineProps {
  time?: string;
  icon: LucideIcon;
  tone?: string;
  children: ReactNode;
}

/** The columns that every entry starts with. */
export function Line({ time, icon: Icon, tone = "soft", children }: LineProps) {
  return (
    <>
      <time className="activity-time soft" dateTime={time} title={time && new Date(time).toLocaleString()}>
        {time && clock.format(new Date(time))}
      </time>
      <Icon aria-hidden className={tone} />
      {children}
    </>
  );
}
