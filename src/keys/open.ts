import { createPrivateKey, sign } from "node:crypto";
import { thumbprint } from "../verify/core/trust/file.js";
import { hashes } from "../verify/node/crypto.js";
import { readWhole } from "../verify/node/files.js";
import type { KeyOptions, LocalKey, Signer } from "./signer.js";

/** The key that `--key` names, for signing records. */
export async function openLocalKey(key: string, options: KeyOptions = {}): Promise<LocalKey> {
  const privateKey = createPrivateKey(await readWhole(key));
  const { d, x } = privateKey.export({ format: "jwk" });
  const publicKey = Buffer.from(x!, "base64url");
  return {
    keyId: options.keyId ?? thumbprint(hashes, publicKey),
    publicKey,
    seed: Buffer.from(d!, "base64url"),
    sign: (message) => Promise.resolve(sign(null, message, privateKey)),
  };
}

/** The key that `--key` names, for sealing. */
export async function openSigner(key: string | Signer, options: KeyOptions = {}): Promise<Signer> {
  return typeof key === "string" ? openLocalKey(key, options) : key;
}
