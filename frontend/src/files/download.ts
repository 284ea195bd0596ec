import { desktop } from "../desktop";
import { formatBytes } from "../kit/format";
import { readAtMost } from "./bytes";

/** The app saves files only on Linux. */
export const canDownload = !desktop || /Linux/.test(navigator.platform);
export const maxDownload = 512 << 20;

/** Saves a body as a file. `instead` says what to do about one that is too large. */
export async function save(response: Response, name: string, instead: string): Promise<void> {
  const blob = await readAtMost(response, maxDownload);
  if (!blob) {
    throw new Error(`a download can be at most ${formatBytes(maxDownload)}, so ${instead}`);
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
