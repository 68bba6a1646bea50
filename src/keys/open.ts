import { sign } from "node:crypto";
import { keyIdOf, publicBytes } from "./material.js";
import { parsePrivateKey } from "./private.js";
import type { KeyOptions, LocalKey, Signer } from "./signer.js";
import { readKeyText } from "./source.js";

/** The key that `--key` names, for signing records: a file or `env:NAME`. */
export async function openLocalKey(source: string, options: KeyOptions = {}): Promise<LocalKey> {
  const { text, file } = await readKeyText(source);
  const { key, label } = await parsePrivateKey(text, file, options.passphrase);
  const publicKey = publicBytes(key, file);
  return {
    keyId: keyIdOf(publicKey, options.keyId ?? label?.kid),
    publicKey,
    seed: Buffer.from(key.export({ format: "jwk" }).d!, "base64url"),
    sign: (message) => Promise.resolve(sign(null, message, key)),
  };
}

/** The key that `--key` names, for sealing. */
export async function openSigner(key: string | Signer, options: KeyOptions = {}): Promise<Signer> {
  return typeof key === "string" ? openLocalKey(key, options) : key;
}
