import "./images.css";
import { useQuery } from "@tanstack/react-query";
import { CloudDownload, FileInput, Layers } from "lucide-react";
import { useState } from "react";
import { useCommands } from "../commands/registry";
import { Button } from "../kit/Button";
import { Empty } from "../kit/Empty";
import { Steps } from "../kit/Waiting";
import { Fetching, Page } from "../shell/Page";
import { imagesQuery, useTransfers } from "./data";
import { Table } from "./Table";
import { ImportDialog, PullDialog } from "./Transfers";

export function ImagesPage() {
  const query = useQuery(imagesQuery);
  const { data } = query;
  const transfers = useTransfers();
  const [open, setOpen] = useState<"pull" | "import">();
  const [pull, load, close] = [() => setOpen("pull"), () => setOpen("import"), () => setOpen(undefined)];
  const group = "Images";
  useCommands([
    { id: "image.pull", title: "Pull an image", group, keys: ["c"], run: pull },
    { id: "image.import", title: "Import an image", group, run: load },
  ]);
  const images = data?.filter(({ source }) => source !== "setup") ?? [];
  const caches = data?.filter(({ source }) => source === "setup") ?? [];
  const actions = (
    <>
      <Button icon={FileInput} onClick={load}>
        Import…
      </Button>
      <Button icon={CloudDownload} variant="primary" onClick={pull}>
        Pull…
      </Button>
    </>
  );
  return (
    <Page title="Images" actions={actions} className="broad">
      <Fetching query={query}>Listing images</Fetching>
      {transfers.length > 0 && !open && (
        <div className="card images-transfers">
          <Steps steps={transfers} label="Under way" />
        </div>
      )}
      {data && images.length === 0 && (
        <div className="card">
          <Empty icon={Layers} title="No images yet" actions={<Button onClick={pull}>Pull an image</Button>}>
            A sandbox sees your own tools, read-only. On an image it has a system of its own, in which it can install
            packages. No Docker is needed.
          </Empty>
        </div>
      )}
      {images.length > 0 && (
        <section className="section" aria-label="Images">
          <p className="soft">
            On an image, a sandbox has a system of its own in place of your tools. Shared layers are stored once.
          </p>
          <Table images={images} />
        </section>
      )}
      {caches.length > 0 && (
        <section className="section" aria-label="Setup caches">
          <h2>Setup caches</h2>
          <p className="soft">What a profile's setup commands made, kept so that they run only once.</p>
          <Table images={caches} />
        </section>
      )}
      {open === "pull" && <PullDialog onClose={close} />}
      {open === "import" && <ImportDialog images={images} onClose={close} />}
    </Page>
  );
}
