import { Banner } from "../kit/Banner";

export function AgentCaveat() {
  return (
    <Banner title="The agent role is a wall only for an agent with no shell on the host">
      <span className="prose">
        Any program that runs as you can act as the owner, with no token. Run such an agent inside a sandbox.
      </span>
    </Banner>
  );
}
