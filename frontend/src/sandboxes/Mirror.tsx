import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { pathOf, type Sandbox } from "../data/queries";
import { api, body } from "../data/session";
import { Banner, Problem } from "../kit/Banner";
import { Button } from "../kit/Button";
import { CommandLine } from "../kit/Copy";
import { Dialog } from "../kit/Dialog";
import { Literal, Prose } from "../kit/Text";
import { useRequest } from "../kit/useRequest";
import { Waiting } from "../kit/Waiting";

export function MirrorDialog({ sandbox, onClose }: { sandbox: Sandbox; onClose(): void }) {
  const open = (launch: boolean) =>
    body(api().POST("/v1/sandboxes/{name}/mirror", { params: { path: pathOf(sandbox) }, body: { launch } }));
  // The folder is made first, so that it can be opened by hand where no editor is found.
  const folder = useQuery({
    queryKey: ["mirror", sandbox.id],
    queryFn: () => open(false),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const launch = useRequest(() => open(true));
  const asked = useRef(false);
  useEffect(() => {
    if (folder.data && !asked.current) {
      asked.current = true;
      launch.mutate();
    }
  });
  const mirror = launch.data ?? folder.data;
  const error = folder.error ?? launch.error;
  const actions = (
    <>
      <span className="grow row soft" role="status">
        {mirror?.editor && <Prose text={`Opened in \`${mirror.editor}\``} />}
      </span>
      <Button onClick={onClose}>Done</Button>
    </>
  );
  return (
    <Dialog title="Open in editor" onClose={onClose} actions={actions}>
      {folder.isPending && <Waiting>Copying the draft to a folder</Waiting>}
      {mirror && (
        <>
          <p>This folder is kept the same as the draft, both ways. Your project stays as it is until you apply.</p>
          <CommandLine text={mirror.path} />
          <p className="soft prose">
            Held back: <code>.git</code>, links that lead out, and changes that would run on your computer.
          </p>
          {mirror.held.length > 0 && (
            <ul className="wrap changes-flagged" aria-label="Held back">
              {mirror.held.map(({ path, reason }) => (
                <li key={path}>
                  <code>
                    <Literal text={path} />
                  </code>
                  <span className="soft">
                    : <Literal text={reason} />
                  </span>
                </li>
              ))}
            </ul>
          )}
        </>
      )}
      {error ? (
        <Problem error={error} retry={folder.error ? folder.refetch : launch.mutate} />
      ) : (
        mirror?.problem && <Banner tone="warn" title={<Prose text={mirror.problem} />} />
      )}
    </Dialog>
  );
}
