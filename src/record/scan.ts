// Reads a file of signed records back, and refuses to build on one that was edited or has lost an event.
import { createReadStream } from "node:fs";
import { canonical } from "../io/canonical.js";
import { refusal } from "../verify/core/errors.js";
import { DEFAULT_CHAIN, LIMITS, idOf, kindOf } from "../verify/core/format.js";
import type { Anchor, AnyRecord, RecordKind, SignedEvent } from "../verify/core/format.js";
import { cutPayload, scanCanonical } from "../verify/core/json/scan.js";
import { misfit } from "../verify/core/schema.js";
import { isObject } from "../verify/core/values/pointer.js";
import { quote } from "../verify/core/values/text.js";
import { instantOf } from "../verify/core/values/time.js";
import { hashes } from "../verify/node/crypto.js";
import { LF } from "./lines.js";

/** A point between two lines of the file. */
export interface Position {
  offset: number;
  lines: number;
  /** The last event before it. */
  head?: Anchor;
}

export const START: Position = { offset: 0, lines: 0 };

/** An anchor's time is the chain's: the latest `recorded_at` so far. */
export function nextHead(head: Anchor | undefined, event: Anchor): Anchor {
  const isEarlier = head !== undefined && instantOf(event.recorded_at) < instantOf(head.recorded_at);
  return isEarlier ? { ...event, recorded_at: head.recorded_at } : event;
}

export interface Scanned {
  /** Absent for a blank line. */
  record?: { kind: RecordKind; id: string; offset: number };
  after: Position;
}

const RESTORE = "Restore the file from a copy. To go on meanwhile, sign into a new file with a new --chain.";

/** The whole lines from a position on, in batches. What follows the last LF is left alone. */
export async function* scan(file: string, from: Position): AsyncGenerator<Scanned[]> {
  let position = from;
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of createReadStream(file, { start: from.offset, highWaterMark: 1024 * 1024 })) {
    rest = Buffer.concat([rest, chunk as Buffer]);
    const batch: Scanned[] = [];
    for (let end; (end = rest.indexOf(LF)) !== -1; rest = rest.subarray(end + 1)) {
      const { offset, head } = position;
      const text = rest.toString("utf8", 0, end).trim();
      position = { offset: offset + end + 1, lines: position.lines + 1, head };
      const signed = text === "" ? undefined : readSigned(text, file, position.lines);
      if (signed?.kind === "event") position.head = follow(head, signed.record as SignedEvent, file, position.lines);
      const record = signed && { kind: signed.kind, id: idOf(signed.kind, signed.record), offset };
      batch.push({ record, after: position });
    }
    if (rest.length > LIMITS.line + 1) readSigned("", file, position.lines + 1);
    yield batch;
  }
}

export function readSigned(text: string, file: string, line: number): { kind: RecordKind; record: AnyRecord } {
  const value = tryParse(text);
  const kind = isObject(value) ? kindOf(value) : undefined;
  const record = value as AnyRecord;
  if (!kind || !record.integrity || misfit(kind, record)) {
    const hint = `The output must be a new file, or one that holds only signed records.\n${RESTORE}`;
    throw refusal("this line is not a signed record", { file, line, hint });
  }
  const bytes = Buffer.from(text);
  const cuts = scanCanonical(bytes);
  const payload = typeof cuts === "string" ? payloadOf(record) : cutPayload(bytes, cuts);
  if (`sha256:${hashes.sha256Hex(payload)}` !== record.integrity.record_hash) {
    throw refusal(`${kind} ${quote(idOf(kind, record))} was changed after signing`, { file, line, hint: RESTORE });
  }
  return { kind, record };
}

function tryParse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** For a line in another spelling. One that has no canonical form has no payload. */
function payloadOf({ integrity, ...record }: AnyRecord): string {
  const signature = { ...integrity!.signature, value: undefined };
  try {
    return canonical({ ...record, integrity: { ...integrity, record_hash: undefined, signature } });
  } catch {
    return "";
  }
}

function follow(head: Anchor | undefined, { audit_event, integrity }: SignedEvent, file: string, line: number): Anchor {
  const { sequence, recorded_at, scope } = audit_event;
  const { chain_id: chain = DEFAULT_CHAIN, previous_event_hash: previous, record_hash } = integrity;
  const refuse = (problem: string, hint = RESTORE): Error => refusal(problem, { file, line, hint });
  if (head && (chain !== head.chain || scope.organization_ref !== head.tenant)) {
    throw refuse("this file holds more than one chain", "Sign into a file that has one chain to itself.");
  }
  if (head && sequence !== head.sequence + 1) {
    throw refuse(`the chain goes from event number ${head.sequence} to ${sequence}`);
  }
  if (head && previous !== undefined && previous !== head.record_hash) {
    throw refuse(`event number ${sequence} does not link to the one before it`);
  }
  return nextHead(head, { tenant: scope.organization_ref, chain, sequence, record_hash, recorded_at });
}
