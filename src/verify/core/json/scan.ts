// Tells whether text already is its own RFC 8785 form, some ten times faster than serialising it again would.
// Its plain twin is `canonicalJson(JSON.parse(text)) === text`.
import { LIMITS } from "../format.js";

/** Members to find, as a tree of their keys. */
type Wanted = ReadonlyMap<string, Wanted | "cut">;

const UNSIGNED: Wanted = new Map([
  [
    "integrity",
    new Map<string, Wanted | "cut">([
      ["record_hash", "cut"],
      ["signature", new Map([["value", "cut"]])],
    ]),
  ],
]);

/** Each step gives the position after what it read, or one of these. */
const NOT_CANONICAL = -1;
const TOO_DEEP = -2;

const ESCAPE = /\\(?:["\\bfnrt]|u00(?:0[0-7bef]|1[0-9a-f]))/y;
const SCALAR = /true|false|null|[-+.\de]+/y;

/**
 * For canonical text, where the two members lie that a signature leaves out, each with the comma before it: start,
 * end, start, end. `text` comes from UTF-8, so it has no lone surrogate.
 */
export function scanCanonical(text: string): number[] | "not_canonical" | "too_deep" {
  const cuts: number[] = [];
  const end = scanValue(text, 0, 1, UNSIGNED, cuts);
  if (end === TOO_DEEP) return "too_deep";
  return end === text.length ? cuts : "not_canonical";
}

/**
 * The signed payload of a canonical record that fits its schema. The schema puts another member before each of the
 * two, so what is left is canonical too.
 */
export function cutPayload(text: string, cuts: readonly number[]): string {
  return text.slice(0, cuts[0]) + text.slice(cuts[1], cuts[2]) + text.slice(cuts[3]);
}

function scanValue(text: string, at: number, depth: number, wanted: Wanted | undefined, cuts: number[]): number {
  const char = text.charCodeAt(at);
  if (char === 0x22) return scanString(text, at);
  if (char !== 0x7b && char !== 0x5b) return scanScalar(text, at);
  if (depth > LIMITS.nesting) return TOO_DEEP;
  return char === 0x7b ? scanObject(text, at, depth, wanted, cuts) : scanArray(text, at, depth, cuts);
}

function scanObject(text: string, at: number, depth: number, wanted: Wanted | undefined, cuts: number[]): number {
  if (text.charCodeAt(at + 1) === 0x7d) return at + 2;
  for (let previousKey = -1; ;) {
    const key = at + 1;
    const colon = text.charCodeAt(key) === 0x22 ? scanString(text, key) : NOT_CANONICAL;
    if (colon < 0 || text.charCodeAt(colon) !== 0x3a) return NOT_CANONICAL;
    if (previousKey !== -1 && !sortsBefore(text, previousKey, key)) return NOT_CANONICAL;
    const inner = wanted?.get(text.slice(key + 1, colon - 1));
    const end = scanValue(text, colon + 1, depth + 1, inner === "cut" ? undefined : inner, cuts);
    if (end < 0) return end;
    if (inner === "cut") cuts.push(at, end);
    const next = text.charCodeAt(end);
    if (next !== 0x2c) return next === 0x7d ? end + 1 : NOT_CANONICAL;
    previousKey = key;
    at = end;
  }
}

function scanArray(text: string, at: number, depth: number, cuts: number[]): number {
  if (text.charCodeAt(at + 1) === 0x5d) return at + 2;
  for (;;) {
    at = scanValue(text, at + 1, depth + 1, undefined, cuts);
    if (at < 0) return at;
    const next = text.charCodeAt(at);
    if (next !== 0x2c) return next === 0x5d ? at + 1 : NOT_CANONICAL;
  }
}

function scanString(text: string, opening: number): number {
  for (let at = opening + 1; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === 0x22) return at + 1;
    if (char < 0x20) return NOT_CANONICAL;
    if (char === 0x5c) {
      ESCAPE.lastIndex = at;
      if (!ESCAPE.test(text)) return NOT_CANONICAL;
      at = ESCAPE.lastIndex - 1;
    }
  }
  return NOT_CANONICAL;
}

function scanScalar(text: string, at: number): number {
  SCALAR.lastIndex = at;
  const literal = SCALAR.exec(text)?.[0];
  if (literal === undefined) return NOT_CANONICAL;
  const isWord = literal === "true" || literal === "false" || literal === "null";
  return isWord || String(Number(literal)) === literal ? at + literal.length : NOT_CANONICAL;
}

/** Whether the key that opens at `a` is below the one at `b`, by UTF-16 code units. Both have been scanned. */
function sortsBefore(text: string, a: number, b: number): boolean {
  for (let i = 1; ; i++) {
    const x = text.charCodeAt(a + i);
    const y = text.charCodeAt(b + i);
    if (x === 0x5c || y === 0x5c) return keyAt(text, a) < keyAt(text, b);
    if (x === 0x22 || y === 0x22) return y !== 0x22;
    if (x !== y) return x < y;
  }
}

function keyAt(text: string, opening: number): string {
  return JSON.parse(text.slice(opening, scanString(text, opening))) as string;
}
