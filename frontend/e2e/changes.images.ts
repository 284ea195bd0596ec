import { crc32, deflateSync } from "node:zlib";

function chunk(type: string, data: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  framed.writeUInt32BE(data.length);
  framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
  return framed;
}

/** A PNG of a disc on a clear ground. */
export function disc(size: number, colour: [number, number, number]): Buffer {
  const header = Buffer.from([0, 0, size >> 8, size & 255, 0, 0, size >> 8, size & 255, 8, 6, 0, 0, 0]);
  const places = Array.from({ length: size }, (_, i) => i + 0.5 - size / 2);
  const alpha = (x: number, y: number) => 255 * Math.min(Math.max(size / 2 - Math.hypot(x, y), 0), 1);
  const pixels = places.flatMap((y) => [0, ...places.flatMap((x) => [...colour, alpha(x, y)])]);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(Buffer.from(pixels))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** A command that writes these bytes to a path. */
export function write(path: string, content: Buffer | string): string {
  return `echo ${Buffer.from(content).toString("base64")} | base64 -d > '${path}'`;
}
