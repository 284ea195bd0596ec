import "./machines.css";
import { Fix } from "../health/Fix";
import { Banner } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Prose } from "../kit/Text";
import { Steps } from "../kit/Waiting";
import { type Machine, useOwns, useStart } from "./data";
import { Log } from "./Log";
import { stepsOf } from "./words";

/** The steps of the start that is under way, or of the one that failed. */
export function StartSteps({ machine }: { machine: Machine }) {
  return machine.steps.length > 0 && <Steps steps={stepsOf(machine)} label={`Start of ${machine.name}`} />;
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

/** Why a machine is broken or cannot be made, the fix, and one action. */
export function Trouble({ machine, tone = "bad" }: { machine: Machine; tone?: "info" | "bad" }) {
  const { start, isPending } = useStart(machine);
  const { problem, state } = machine;
  const again = useOwns() && (
    <Button aria-disabled={isPending} onClick={start}>
      Try again
    </Button>
  );
  return (
    problem &&
    state !== "starting" && (
      <Banner tone={tone} title={<Prose text={problem.message} />} action={again}>
        <Fix hint={problem.hint} />
      </Banner>
    )
  );
}
