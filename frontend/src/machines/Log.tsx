import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useRef } from "react";
import { useOwns } from "../data/queries";
import { api, body } from "../data/session";
import { Problem } from "../kit/Banner";
import { CopyButton } from "../kit/Copy";
import { Disclosure } from "../kit/Disclosure";
import { visible } from "../kit/format";
import { isChanging, type Machine } from "./data";

/** The end of what a machine's starts have printed, on request. */
export function Log({ machine }: { machine: Machine }) {
  return (
    useOwns() && (
      <Disclosure label="Log">
        <Lines machine={machine} />
      </Disclosure>
    )
  );
}

function Lines({ machine }: { machine: Machine }) {
  const { name } = machine;
  const { data, error, refetch } = useQuery({
    queryKey: ["machines", name, "log"],
    queryFn: () => body(api().GET("/v1/machines/{name}/log", { params: { path: { name } } })),
    refetchInterval: isChanging(machine) && 1000,
  });
  const text = data?.lines.map(visible).join("\n");
  const [box, follows] = [useRef<HTMLPreElement>(null), useRef(true)];
  useLayoutEffect(() => {
    text && follows.current && box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text, box, follows]);
  if (error) {
    return <Problem error={error} retry={refetch} />;
  }
  return (
    <div className="machine-lines">
      <pre
        ref={box}
        role="log"
        aria-label={`Log of ${name}`}
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          follows.current = scrollHeight - scrollTop - clientHeight < 8;
        }}
      >
        {text || <span className="soft">{data ? "Nothing has been printed yet." : "Reading the log…"}</span>}
      </pre>
      {text && <CopyButton text={text} label="Copy the log" />}
    </div>
  );
}
