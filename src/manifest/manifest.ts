// Section 3 of the format.
import { canonical } from "../io/canonical.js";
import type { Signer } from "../keys/signer.js";
import { merkleTree } from "../merkle/tree.js";
import { digestOf } from "../verify/core/crypto.js";
import { refusal } from "../verify/core/errors.js";
import { FORMAT, LIMITS, type Manifest } from "../verify/core/format.js";
import { VERSION } from "../verify/core/generated/version.js";
import { misfit } from "../verify/core/schema.js";
import { hashes } from "../verify/node/crypto.js";

/** All that a manifest says besides its artifacts and who made it. */
export type Claims = Omit<Manifest, "format" | "export" | "artifacts" | "merkle_root" | "signer"> & {
  export: Omit<Manifest["export"], "producer">;
};

export interface Written {
  manifest: Manifest;
  bytes: Buffer;
  /** The bundle id. */
  id: string;
}

export function writeManifest(claims: Claims, artifacts: Manifest["artifacts"], signer: Signer): Written {
  const publicKey = Buffer.from(signer.publicKey).toString("base64");
  const manifest: Manifest = {
    ...claims,
    format: FORMAT,
    export: { ...claims.export, producer: { name: "evseal", version: VERSION } },
    artifacts,
    merkle_root: merkleTree(artifacts.map(canonical)).root,
    signer: { algorithm: "Ed25519", key_id: signer.keyId, public_key: publicKey },
  };
  const wrong = misfit("manifest", manifest);
  if (wrong) throw refusal(`in the manifest, ${wrong.message}`, { hint: "Correct that setting or option." });
  const bytes = Buffer.from(canonical(manifest));
  if (bytes.length > LIMITS.manifest) {
    throw refusal(`the manifest would be larger than ${LIMITS.manifest >> 20} MiB`, { hint: "Seal a shorter period." });
  }
  return { manifest, bytes, id: digestOf(hashes, bytes) };
}
