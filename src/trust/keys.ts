// The keys of a trust file. Nothing here ever widens what an existing entry is trusted for.
import { wrongCall } from "../verify/core/errors.js";
import type { TrustedKey, TrustFile } from "../verify/core/format.js";
import { fingerprint } from "../verify/core/trust/file.js";
import { toBase64Url } from "../verify/core/values/base64.js";
import { quote } from "../verify/core/values/text.js";
import { hashes } from "../verify/node/crypto.js";

export function jwkOf(publicKey: Uint8Array): Pick<TrustedKey, "kty" | "crv" | "x"> {
  return { kty: "OKP", crv: "Ed25519", x: toBase64Url(publicKey) };
}

export function fingerprintOf(key: Pick<TrustedKey, "x">): string {
  return fingerprint(hashes, Buffer.from(key.x, "base64url"));
}

export function refuseTakenId(trust: TrustFile, key: TrustedKey, file: string): void {
  if (trust.keys.some(({ kid, x }) => kid === key.kid && x !== key.x)) {
    throw wrongCall(`another key already has the id ${quote(key.kid)}`, {
      file,
      hint: "A new key needs a new id (--id). Keep the old one, so that what it signed still verifies.",
    });
  }
}
