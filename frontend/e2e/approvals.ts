// What the tests and the screenshots of approvals share.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";

export const promptOf = (page: Page) => page.getByRole("region", { name: "Approval", exact: true });

/** A server on loopback. It answers with the path in capitals, which a terminal's echo cannot be taken for. */
export async function serve() {
  const requests: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    response.setHeader("Connection", "close").end(`${url.toUpperCase()}\n`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { port: (server.address() as AddressInfo).port, requests };
}
