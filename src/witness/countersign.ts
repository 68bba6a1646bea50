// A second key's signature on a seal.
import { canonical } from "../io/canonical.js";
import type { Signer } from "../keys/signer.js";
import { refusal } from "../verify/core/errors.js";
import type { Envelope, TrustFile } from "../verify/core/format.js";
import type { SeenBundle } from "../verify/core/observer.js";
import { signedMessage } from "../verify/core/seal/dsse.js";
import { fromAnyBase64, toBase64, toBase64Url } from "../verify/core/values/base64.js";
import { quote } from "../verify/core/values/text.js";
import { hashes } from "../verify/node/crypto.js";

export async function countersign(
  { sealBytes, manifest }: SeenBundle,
  signer: Signer,
  trust: TrustFile | undefined,
): Promise<{ name: string; bytes: Uint8Array }> {
  const { keyId, publicKey } = signer;
  if (toBase64(publicKey) === manifest.signer.public_key) {
    throw refusal("this key sealed the bundle, and one key never counts twice", {
      hint: "Countersign with another key.",
    });
  }
  // A verifier checks it with the key that its id names, so the wrong id would make the bundle fail.
  const namesake = trust?.keys.find(({ kid }) => kid === keyId);
  if (keyId === manifest.signer.key_id || (namesake && namesake.x !== toBase64Url(publicKey))) {
    throw refusal(`the id ${quote(keyId)} belongs to another key`, { hint: "Give this key's own id with --key-id." });
  }
  const { payload: encoded, payloadType } = JSON.parse(Buffer.from(sealBytes).toString()) as Envelope;
  const payload = fromAnyBase64(encoded)!;
  const sig = toBase64(await signer.sign(signedMessage(payload)));
  const bytes = Buffer.from(
    canonical({ payload: toBase64(payload), payloadType, signatures: [{ keyid: keyId, sig }] }),
  );
  const label = keyId.replace(/[^\w-]+/g, "-").slice(0, 48);
  return { name: `by-${label}-${hashes.sha256Hex(bytes).slice(0, 8)}.dsse.json`, bytes };
}
