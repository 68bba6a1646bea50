// The yardstick: one thread checks Ed25519 signatures on ready digests with a ready key. No parsing, no I/O.
import { generateKeyPairSync, randomBytes, sign, verify } from "node:crypto";

const { privateKey, publicKey } = generateKeyPairSync("ed25519");
// Few distinct ones, so that making them is no part of the time. Nothing remembers a signature.
const signed = Array.from({ length: 100 }, () => randomBytes(32)).map((digest) => [
  digest,
  sign(null, digest, privateKey),
]);
for (let i = 0, count = Number(process.argv[2]); i < count; i++) {
  const [digest, signature] = signed[i % signed.length];
  if (!verify(null, digest, publicKey, signature)) throw new Error("a signature does not hold");
}
