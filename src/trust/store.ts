// Changes a trust file: one writer at a time, whole or not at all, and never into one that verifiers would refuse.
import { realpath, stat } from "node:fs/promises";
import { withLock } from "../io/lock.js";
import { wrongCall } from "../verify/core/errors.js";
import type { TrustFile } from "../verify/core/format.js";
import { trustMisfit } from "../verify/core/trust/file.js";
import { readTrustFile } from "../verify/node/files.js";
import { writeAtomically } from "../verify/node/write.js";

/** `change` alters the object that it is given. A missing file starts empty if `create` is set. */
export async function editTrustFile<T>(
  path: string,
  change: (trust: TrustFile) => T | Promise<T>,
  { create = false } = {},
): Promise<T> {
  // Write through a link, not over it.
  const target = await realpath(path).catch(() => path);
  // A mistyped path should not be left with a lock file.
  if (!create) await readTrustFile(path);
  return withLock(target, async () => {
    const existing = await stat(target).catch(() => undefined);
    const trust = create && !existing?.size ? { keys: [] } : await readTrustFile(path);
    const before = JSON.stringify(trust);
    const result = await change(trust);
    const wrong = trustMisfit(trust);
    if (wrong) throw wrongCall(`this change is refused: ${wrong.message}`, { file: path });
    if (JSON.stringify(trust) !== before) {
      await writeAtomically(target, `${JSON.stringify(trust, null, 2)}\n`, { mode: existing?.mode });
    }
    return result;
  });
}
