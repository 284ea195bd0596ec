import { DraftboxError, type Schemas } from "@draftbox/sdk";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { agentRoute, type Preset, terminalEnv } from "../agent/data";
import { putSandbox } from "../data/queries";
import { api, body } from "../data/session";
import { count, formatBytes } from "../kit/format";
import { announceFailure } from "../kit/toast";
import type { Step } from "../kit/Waiting";
import { useAwaited } from "../machines/data";
import { navigate, sandboxRoute } from "../routes";
import { findProject } from "./projects";
import { type Form, requestOf } from "./request";
import { useDestination } from "./usePreview";
import { useSetup } from "./useSetup";

/** The request whose answer never came. Sent again with its key, it makes no second sandbox. */
let unanswered: { text: string; key: string } | undefined;

async function send(request: ReturnType<typeof requestOf>, preset: string | undefined) {
  const text = JSON.stringify([request, preset]);
  // randomUUID needs a secure context, which the app's page is not on every system.
  const key = unanswered?.text === text ? unanswered.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered = undefined;
  try {
    const params = { header: { "Idempotency-Key": key } };
    return await body(
      preset
        ? api().POST("/v1/coding-agents", { params, body: { preset, sandbox: request, env: terminalEnv } })
        : api().POST("/v1/sandboxes", { params, body: request }),
    );
  } catch (error) {
    if (error instanceof DraftboxError && error.status === 0) {
      unanswered = { text, key };
    }
    throw error;
  }
}

function progressOf({ files, total_files, bytes, total_bytes }: Schemas["Transfer"]): string {
  return total_files === 0
    ? "Listing the project"
    : `Copying ${files.toLocaleString()} of ${count(total_files, "file")} · ${formatBytes(bytes)} of ${formatBytes(total_bytes)}`;
}

/** Setup runs within the last step, and so parts it in three. */
function withSetup(steps: Step[], setup: ReturnType<typeof useSetup>, preset: Preset | undefined): Step[] {
  const last = steps.at(-1);
  if (!setup || !last) {
    return steps;
  }
  return [
    ...steps.slice(0, -1),
    { name: "Prepare the draft", started: last.started, ended: setup.started },
    { ...setup, name: preset ? `Run the setup that ${preset.title} needs` : "Run the setup commands" },
    { name: `Start ${preset?.title ?? "the sandbox"}`, started: setup.ended },
  ];
}

/** Makes a sandbox and opens a shell in it, or with a preset that agent. */
export function useCreate(onCreated?: () => void, preset?: Preset) {
  const [steps, setSteps] = useState<Step[]>([]);
  const [sending, setSending] = useState<string>();
  const [shown, busy] = [useRef(false), useRef(false)];
  useEffect(() => {
    shown.current = true;
    return () => {
      shown.current = false;
    };
  }, [shown]);

  const { mutate, isPending, error, variables } = useMutation({
    async mutationFn(form: Form) {
      const finding = form.project.trim() ? [{ name: "Check the project folder", started: Date.now() }] : [];
      const name = `Make the draft and start ${preset?.title ?? "the sandbox"}`;
      setSteps([...finding, { name }]);
      const project = await findProject(form.project);
      setSteps([...finding.map((step) => ({ ...step, ended: Date.now() })), { name, started: Date.now() }]);
      setSending(project ?? "");
      return send(requestOf(form, project), preset?.name);
    },
    onSuccess(sandbox) {
      putSandbox(sandbox);
      if (shown.current) {
        onCreated?.();
      }
      navigate(sandbox.agent ? agentRoute(sandbox) : sandboxRoute(sandbox.name, "terminals", { new: "1" }));
    },
    onError: (failure) => shown.current || announceFailure(failure),
    onSettled() {
      busy.current = false;
      setSending(undefined);
    },
  });
  const create = (form: Form) => {
    // The second of a double click can come before isPending does.
    if (!busy.current) {
      busy.current = true;
      mutate(form);
    }
  };
  const transfer = useQuery({
    queryKey: ["transfer", sending],
    queryFn: () => body(api().GET("/v1/transfers")),
    enabled: Boolean(sending),
    refetchInterval: 250,
    gcTime: 0,
  }).data?.find(({ project }) => project === sending);
  const machine = useAwaited(useDestination(isPending ? variables : undefined)?.name);
  const progress =
    machine?.state === "starting" ? `Waiting for the machine ${machine.name}` : transfer && progressOf(transfer);
  const told = withSetup(steps, useSetup(sending), preset).map((step) =>
    step.started && !step.ended ? { ...step, progress } : step,
  );
  return { create, steps: told, isPending, error, form: variables, machine };
}
