// Names and contents are bytes. As in the API, one that is not UTF-8 becomes a lone surrogate, which Literal spells out.

const strict = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

const tail = "[\\x80-\\xbf]";
const beyondAscii = new RegExp(
  `([\\xc2-\\xdf]${tail}|(?:\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef]${tail})${tail}|` +
    `(?:\\xf0[\\x90-\\xbf]|[\\xf1-\\xf3]${tail}|\\xf4[\\x80-\\x8f])${tail}{2})|[\\x80-\\xff]`,
  "g",
);

/** Decodes a string that holds one byte in each character. */
export function decodeByteString(bytes: string): string {
  return bytes.replace(beyondAscii, (found, valid?: string) =>
    valid
      ? strict.decode(Uint8Array.from(valid, (byte) => byte.charCodeAt(0)))
      : String.fromCharCode(0xdc00 + found.charCodeAt(0)),
  );
}

export function decodeBytes(bytes: Uint8Array): string {
  try {
    return strict.decode(bytes);
  } catch {
    let text = "";
    for (let at = 0; at < bytes.length; at += 8192) {
      text += String.fromCharCode(...bytes.subarray(at, at + 8192));
    }
    return decodeByteString(text);
  }
}

/** A file's text, or null if it is binary by git's rule. */
export function textOf(bytes: Uint8Array): string | null {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  if (encoding) {
    return new TextDecoder(encoding).decode(bytes);
  }
  return bytes.subarray(0, 8000).includes(0) ? null : decodeBytes(bytes).replace(/^\ufeff/, "");
}

/** Reads a body, or gives null as soon as it proves longer than the limit. */
export async function readAtMost(response: Response, limit: number): Promise<Blob | null> {
  const reader = response.body?.getReader();
  const pieces: BlobPart[] = [];
  const announced = Number(response.headers.get("Content-Length"));
  for (let size = 0; Math.max(size, announced) <= limit; ) {
    const piece = (await reader?.read())?.value;
    if (!piece) {
      // No browser opens this type as a document.
      return new Blob(pieces, { type: "application/octet-stream" });
    }
    pieces.push(piece);
    size += piece.length;
  }
  await reader?.cancel();
  return null;
}
