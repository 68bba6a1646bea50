import { randomBytes } from "node:crypto";
import { canonical } from "../io/canonical.js";
import type { Opening } from "../verify/core/format.js";
import { MARKER_PREFIX } from "../verify/core/values/marker.js";
import type { Reached } from "../verify/core/values/pointer.js";
import { hashes } from "../verify/node/crypto.js";

/** Puts a marker in the place of a value, under a fresh salt, and gives the opening. */
export function conceal({ pointer, parent, key, value }: Reached): Opening {
  const salt = randomBytes(16).toString("base64");
  parent[key] = MARKER_PREFIX + hashes.sha256Hex(canonical([salt, pointer, value]));
  return { salt, pointer, value };
}
