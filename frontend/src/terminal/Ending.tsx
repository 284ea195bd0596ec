import { Blocked } from "../approvals/Blocked";
import { Literal, Prose } from "../kit/Text";
import type { Run } from "./screen";

const reasons = { timeout: "Timed out", oom: "Out of memory", disk: "Out of disk space", denied: "Denied" };

/** How a run ended. One that was told to end has not failed, whatever its code. */
export function Ending({ run }: { run: Run }) {
  const { exit_code: code, reason = "exited", signal, notes = [] } = run;
  const asked = notes.find((note) => note.code === "stopped" || note.code === "killed");
  const how = reason === "exited" ? "Exited" : reason === "signaled" ? `Ended by SIG${signal}` : reasons[reason];
  const exit = `${how}${reason === "exited" ? " with" : ", exit"} code ${code}`;
  const details = asked ? [exit] : notes.map(({ message, hint }) => `${message}. ${hint}`);
  return (
    <>
      <span className={asked ? "dot" : code === 0 ? "dot ok" : "dot bad"} />
      <div className="grow wrap">
        <strong>{asked ? <Prose text={asked.message} /> : <Literal text={exit} />}</strong>
        {details.map((text) => (
          <p key={text} className="soft">
            <Prose text={text} />
          </p>
        ))}
        {run.blocked?.[0] && <Blocked blocked={run.blocked} most={3} />}
      </div>
    </>
  );
}
