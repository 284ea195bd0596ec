import { Download, Ellipsis, Trash2, Upload } from "lucide-react";
import { useState } from "react";
import { openOnImage } from "../create/NewSandbox";
import { api } from "../data/session";
import { Button, IconButton } from "../kit/Button";
import { confirm } from "../kit/Dialog";
import { count, formatBytes, visible } from "../kit/format";
import { Menu, MenuItem } from "../kit/Menu";
import { Literal } from "../kit/Text";
import { announce, announceFailure } from "../kit/toast";
import { When } from "../kit/When";
import { SandboxLinks } from "../sandboxes/Links";
import { type Image, refreshImages } from "./data";
import { ExportDialog } from "./Export";
import { PushDialog } from "./Transfers";

const sources: Record<Image["source"], { title: string; loss: string }> = {
  pull: { title: "Pulled", loss: "It can be pulled again." },
  import: { title: "Imported", loss: "To have it again you need its archive." },
  commit: { title: "Committed", loss: "Unless it was exported or pushed, it cannot be brought back." },
  setup: { title: "Made by setup", loss: "The next sandbox that needs it runs its setup commands again." },
};

async function remove({ name, source }: Image): Promise<void> {
  const body = `The layers that nothing else uses are deleted. ${sources[source].loss}`;
  if (await confirm({ title: `Remove ${visible(name)}?`, body, action: "Remove", danger: true })) {
    await api().DELETE("/v1/images", { params: { query: { name } } });
    announce(`Removed \`${name}\``);
    await refreshImages();
  }
}

export function Table({ images }: { images: Image[] }) {
  const [open, setOpen] = useState<{ Dialog: typeof PushDialog; image: Image }>();
  return (
    <>
      <table className="table roomy">
        <thead>
          <tr>
            <th>Name</th>
            <th>Sandboxes</th>
            <th className="number">Size</th>
            <th>Added</th>
            <th>
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {images.map((image) => {
            const { name, digest, source, platform, layers } = image;
            const cache = source === "setup";
            return (
              <tr key={name}>
                <td className="wrap">
                  <span className="images-name">
                    <Literal text={name} />
                  </span>
                  <p className="soft" title={digest}>
                    {sources[source].title} · <Literal text={platform} /> · {count(layers, "layer")} ·{" "}
                    {digest.replace(/^.*:/, "").slice(0, 12)}
                  </p>
                </td>
                <td className="wrap">
                  <SandboxLinks names={image.sandboxes} />
                </td>
                <td className="number">{formatBytes(image.bytes)}</td>
                <td className="table-when soft">
                  <When time={image.created_at} />
                </td>
                <td className="images-actions">
                  <div className="row">
                    {!cache && (
                      <Button aria-label={`New sandbox on ${visible(name)}`} onClick={() => openOnImage(name)}>
                        New sandbox
                      </Button>
                    )}
                    <Menu trigger={<IconButton icon={Ellipsis} label={`Actions for ${visible(name)}`} />}>
                      {!cache && (
                        <>
                          <MenuItem icon={Download} onSelect={() => setOpen({ Dialog: ExportDialog, image })}>
                            Export…
                          </MenuItem>
                          <MenuItem icon={Upload} onSelect={() => setOpen({ Dialog: PushDialog, image })}>
                            Push…
                          </MenuItem>
                        </>
                      )}
                      <MenuItem icon={Trash2} danger onSelect={() => remove(image).catch(announceFailure)}>
                        Remove…
                      </MenuItem>
                    </Menu>
                  </div>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {open && <open.Dialog image={open.image} onClose={() => setOpen(undefined)} />}
    </>
  );
}
