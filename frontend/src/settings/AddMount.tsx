import { useMutation } from "@tanstack/react-query";
import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { pathOf, putSandbox, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { desktop } from "../desktop";
import { Banner, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { Dialog } from "../kit/Dialog";
import { Segmented, TextField } from "../kit/Field";
import { baseName } from "../kit/hostPaths";
import { announce, announceFailure } from "../kit/toast";

export function AddMount({ sandbox, onClose }: { sandbox: Sandbox; onClose(): void }) {
  const [host, setHost] = useState("");
  const [typedGuest, setGuest] = useState("");
  const [mode, setMode] = useState("ro");
  const suggested = `/mnt/${baseName(host.trim()).replaceAll(":", "-") || "data"}`;
  const guest = typedGuest.trim() || suggested;
  const add = useMutation({
    mutationFn: (mount: string) =>
      body(api().POST("/v1/sandboxes/{name}/mounts", { params: { path: pathOf(sandbox) }, body: { mounts: [mount] } })),
    onSuccess(answer) {
      putSandbox(answer);
      announce(`Added a mount to ${sandbox.name}`);
      onClose();
    },
  });

  // The page has no folder for a relative path to start from, and a colon would shift the parts of HOST:GUEST:MODE.
  const hostError = host.trim() && !/^([/~\\]|[A-Za-z](:|$))/.test(host.trim()) && "Start it with / or ~/.";
  const guestError = !/^\/[^:]*$/.test(guest) && "Start it with /, and use no colon.";
  const ready = /[/~\\]/.test(host) && !hostError && !guestError && !add.isPending;
  const replaces = sandbox.mounts.some((mount) => mount.guest === guest);
  const pick = () => desktop?.PickFolder(host).then((picked) => picked && setHost(picked), announceFailure);
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!ready}>
        {add.isPending ? "Mounting…" : mode === "rw" ? "Mount writable" : "Mount"}
      </Button>
    </>
  );
  return (
    <Dialog
      title="Add a mount"
      onClose={onClose}
      onSubmit={() => ready && add.mutate(`${host.trim()}:${guest}:${mode}`)}
      actions={actions}
    >
      <p className="soft">
        The sandbox restarts to take it, so nothing may be running there. A mount stays until the sandbox is removed.
      </p>
      <div className="settings-pick">
        <TextField
          label="Folder or file on the host"
          placeholder="~/data"
          value={host}
          onChange={(event) => setHost(event.target.value)}
          error={hostError}
        />
        {desktop && (
          <Button icon={FolderOpen} onClick={pick}>
            Choose…
          </Button>
        )}
      </div>
      <TextField
        label="Path in the sandbox"
        placeholder={suggested}
        value={typedGuest}
        onChange={(event) => setGuest(event.target.value)}
        hint={replaces && "This replaces the mount that is there."}
        error={guestError}
      />
      <div>
        <Segmented
          label="Access"
          value={mode}
          onChange={setMode}
          options={[
            { value: "ro", label: "Read-only" },
            { value: "rw", label: "Writable" },
          ]}
        />
      </div>
      {mode === "rw" && (
        <Banner tone="warn" title="It writes straight to the host">
          The sandbox can change or delete your real files there. They have no draft, no review and no undo.
        </Banner>
      )}
      {add.error && <Problem error={add.error} />}
    </Dialog>
  );
}
