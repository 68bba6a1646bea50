// Lines wait in a temporary file while a small index of them is sorted, so that memory does not hold them.
import { closeSync, openSync, readSync, writeSync } from "node:fs";

export class Spool {
  /** Worker threads read through this too. */
  readonly fd: number;
  private size = 0;

  constructor(path: string) {
    this.fd = openSync(path, "wx+", 0o600);
  }

  /** Gives the offset at which the bytes now lie. */
  append(bytes: Uint8Array): number {
    const offset = this.size;
    for (let done = 0; done < bytes.length;)
      done += writeSync(this.fd, bytes, done, bytes.length - done, offset + done);
    this.size += bytes.length;
    return offset;
  }

  read(offset: number, length: number): Buffer<ArrayBuffer> {
    return readRanges(this.fd, [offset, length]);
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** `ranges` is offset, length, offset, length… */
export function readRanges(
  fd: number,
  ranges: ArrayLike<number>,
  allocate = (size: number) => Buffer.allocUnsafe(size),
): Buffer<ArrayBuffer> {
  let size = 0;
  for (let at = 1; at < ranges.length; at += 2) size += ranges[at]!;
  const bytes = allocate(size);
  for (let at = 0, filled = 0; at < ranges.length;) {
    const offset = ranges[at]!;
    let length = 0;
    // Lines mostly keep their order, so one read takes many.
    for (; ranges[at] === offset + length; at += 2) length += ranges[at + 1]!;
    if (readSync(fd, bytes, filled, length, offset) !== length) throw new Error("the spool was cut short");
    filled += length;
  }
  return bytes;
}
