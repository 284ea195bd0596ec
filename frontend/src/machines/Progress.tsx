import "./machines.css";
import { useOwns } from "../data/queries";
import { Fix } from "../health/Fix";
import { Banner } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Prose } from "../kit/Text";
import { Steps } from "../kit/Waiting";
import { type Machine, useStart } from "./data";
import { Log } from "./Log";
import { stepsOf } from "./words";

/** The steps of the start that is under way, or of the one that failed. */
export function StartSteps({ machine }: { machine: Machine }) {
  const { name, kind, steps } = machine;
  // The VM's notes are passing lines of its log. A cluster's is the reason why a pod is pending.
  return steps.length > 0 && <Steps steps={stepsOf(machine)} label={`Start of ${name}`} wholeNotes={kind !== "lima"} />;
}

/** For wherever something waits for a machine. It shows only while that is starting. */
export function Starting({ machine, className = "" }: { machine: Machine | undefined; className?: string }) {
  return (
    machine?.state === "starting" && (
      <section className={`section machine-starting ${className}`} aria-label={`Starting the machine ${machine.name}`}>
        <strong role="status">Starting the machine {machine.name}</strong>
        <StartSteps machine={machine} />
        <Log machine={machine} />
      </section>
    )
  );
}

interface TroubleProps {
  machine: Machine;
  tone?: "info" | "bad";
  flush?: boolean;
}

/** Why a machine is broken, out of reach or cannot be made, the fix, and one action. */
export function Trouble({ machine, tone = "bad", flush }: TroubleProps) {
  const { start, isPending } = useStart(machine);
  const { problem, state } = machine;
  const again = useOwns() && (
    <Button aria-disabled={isPending} onClick={start}>
      {state === "unreachable" ? "Try now" : "Try again"}
    </Button>
  );
  if (problem && state === "unreachable") {
    return (
      <Banner flush={flush} tone="warn" title={`The machine ${machine.name} cannot be reached`} action={again}>
        <p>Its runs may still be going, with no network and no approvals. Draftbox keeps trying.</p>
        <p className="machine-cause">
          <Prose text={`Cause: ${problem.message}. ${problem.hint}`} />
        </p>
      </Banner>
    );
  }
  return (
    problem &&
    state !== "starting" && (
      <Banner tone={tone} title={<Prose text={problem.message} />} action={again}>
        <Fix hint={problem.hint} />
      </Banner>
    )
  );
}
