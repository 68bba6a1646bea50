import type { Anchor } from "../verify/core/format.js";
import { canonical } from "../io/canonical.js";
import { parseJson } from "../verify/core/json/parse.js";
import { refusal, type Place } from "../verify/core/errors.js";
import { misfit } from "../verify/core/schema.js";
import { MAX_ENTRY } from "./tiles.js";

/** An anchor's entry in a ledger: its RFC 8785 form. */
export function entryOf(anchor: Anchor, place?: Place): Buffer {
  const wrong = misfit("anchor", anchor);
  if (wrong) throw refusal(`not an anchor: ${wrong.message}`, place);
  const entry = Buffer.from(canonical(anchor));
  if (entry.length <= MAX_ENTRY) return entry;
  throw refusal("this anchor is longer than the 64 KiB of a ledger's entry", {
    ...place,
    hint: "Use a shorter chain id.",
  });
}

/** Undefined for any other entry: a log that is not ours may hold anything. */
export function anchorIn(entry: Buffer): Anchor | undefined {
  const parsed = parseJson(entry);
  if (parsed.fault !== undefined || misfit("anchor", parsed.value)) return undefined;
  return canonical(parsed.value) === entry.toString() ? (parsed.value as Anchor) : undefined;
}
