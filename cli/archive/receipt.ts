// How a put, a hold or an extension ends.
import { describeLock } from "../../src/archive/lock.js";
import type { PutResult } from "../../src/archive/put.js";
import { locationOf } from "../../src/archive/store.js";
import { formatBytes } from "../../src/verify/node/progress.js";
import { print, printJson } from "../../src/verify/node/terminal.js";
import { warn } from "./warn.js";

export function showReceipt(did: string, result: PutResult, args: { json?: boolean; receipt?: string }): void {
  const { receipt, copies, changed, warnings } = result;
  warn(warnings);
  if (args.json) return printJson(receipt);
  print(`${changed ? did : "Confirmed, with no new receipt:"} ${receipt.bundle.id}`);
  for (const { store, object, lock, enforced, protection } of copies) {
    print(`  ${locationOf({ address: store }, object.name)}  ${formatBytes(object.size)}`);
    if (object.version !== null) print(`    version ${object.version}`);
    print(enforced ? `    read back: ${describeLock(lock)}` : `    ${describeLock(lock)}`);
    if (!enforced) print(`    ${protection}`);
  }
  const signed = receipt.signer ? `signed by ${receipt.signer.key_id}` : "unsigned";
  print(`Receipt (${signed}): ${args.receipt === undefined ? "" : `${args.receipt}, and `}beside each copy`);
}
