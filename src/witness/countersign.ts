// A second key's signature on a seal.
import { canonical } from "../io/canonical.js";
import { openSigner } from "../keys/open.js";
import type { KeyOptions, Signer } from "../keys/signer.js";
import { refusal } from "../verify/core/errors.js";
import { PAYLOAD_TYPE, type TrustFile } from "../verify/core/format.js";
import type { SeenBundle } from "../verify/core/observer.js";
import { signedMessage } from "../verify/core/seal/dsse.js";
import { readSeal } from "../verify/core/seal/seal.js";
import { toBase64, toBase64Url } from "../verify/core/values/base64.js";
import { quote } from "../verify/core/values/text.js";
import { hashes } from "../verify/node/crypto.js";

/** A verifier checks a countersignature with the key that its id names, so the id is the trust file's. */
export async function openCountersigner(
  key: string | Signer,
  options: KeyOptions,
  trust: TrustFile | undefined,
): Promise<Signer> {
  const signer = await openSigner(key, options);
  const keys = trust?.keys ?? [];
  const own = keys.filter(({ x }) => x === toBase64Url(signer.publicKey)).map(({ kid }) => kid);
  if (own.includes(signer.keyId)) return signer;
  if (options.keyId === undefined && own[0] !== undefined) return { ...signer, keyId: own[0] };
  if (keys.some(({ kid }) => kid === signer.keyId)) throw wrongId(signer.keyId);
  return signer;
}

function wrongId(keyId: string): Error {
  return refusal(`the id ${quote(keyId)} belongs to another key`, { hint: "Give this key's own id with --key-id." });
}

export async function countersign(
  { sealBytes, manifest }: SeenBundle,
  signer: Signer,
): Promise<{ name: string; bytes: Uint8Array; by: string }> {
  const { keyId, publicKey } = signer;
  if (toBase64(publicKey) === manifest.signer.public_key) {
    throw refusal("this key sealed the bundle, and one key never counts twice", {
      hint: "Countersign with another key.",
    });
  }
  if (keyId === manifest.signer.key_id) throw wrongId(keyId);
  const { payload } = readSeal(sealBytes);
  const sig = toBase64(await signer.sign(signedMessage(payload)));
  const envelope = { payload: toBase64(payload), payloadType: PAYLOAD_TYPE, signatures: [{ keyid: keyId, sig }] };
  const bytes = Buffer.from(canonical(envelope));
  const label = keyId.replace(/[^\w-]+/g, "-").slice(0, 48);
  return { name: `by-${label}-${hashes.sha256Hex(bytes).slice(0, 8)}.dsse.json`, bytes, by: keyId };
}
