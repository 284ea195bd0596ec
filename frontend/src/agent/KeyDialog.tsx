import "./agent.css";
import { isDraftboxError, type Schemas } from "@draftbox/sdk";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Problem } from "../kit/Banner";
import { Dialog } from "../kit/Dialog";
import { Segmented } from "../kit/Field";
import { Waiting } from "../kit/Waiting";
import { keyQuery } from "../secrets/data";
import { UnlockDialog } from "../secrets/Unlock";
import { ApiKey } from "./ApiKey";
import { presetsQuery } from "./data";
import { SignIn } from "./SignIn";

export const needsKey = (error: unknown) => isDraftboxError(error, "key_needed", "signed_out", "secrets_locked");

interface KeyDialogProps {
  /** The preset's. */
  name: string;
  /** The secrets of a sandbox that is resumed. No other key would reach it. */
  given?: Schemas["GivenSecret"][];
  onClose(): void;
  /** Called once a key is stored. */
  onReady(): void;
}

const ways = [
  { value: "subscription", label: "Subscription" },
  { value: "key", label: "API key" },
];

/** Gets an agent its key: by a sign-in to a subscription, pasted, or by unlocking the secrets. */
export function KeyDialog({ name, given, onClose, onReady }: KeyDialogProps) {
  const { data, error, refetch } = useQuery(presetsQuery);
  const [way, setWay] = useState("subscription");
  const preset = data?.find((each) => each.name === name);
  const key = useQuery({ ...keyQuery, gcTime: 0 });
  const onDone = () => {
    onClose();
    onReady();
  };
  if (!preset || key.isPending) {
    return (
      <Dialog title="Sign in" onClose={onClose}>
        {error ? <Problem error={error} retry={refetch} /> : <Waiting>Listing agents</Waiting>}
      </Dialog>
    );
  }
  if (key.data?.locked) {
    return <UnlockDialog onClose={onClose} onDone={onDone} />;
  }
  const usable = preset.keys.filter(({ secret }) => given?.some((each) => each.name === secret) ?? true);
  const signsIn = usable.some(({ sign_in }) => sign_in);
  const keys = usable.filter(({ sign_in }) => !sign_in);
  const choice = signsIn && keys.length > 0 && (
    <div>
      <Segmented label="Way to sign in" value={way} options={ways} onChange={setWay} />
    </div>
  );
  const shared = { preset, onClose, onDone, children: choice };
  return signsIn && way === "subscription" ? <SignIn {...shared} /> : <ApiKey keys={keys} {...shared} />;
}
