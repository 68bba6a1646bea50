import type { Artifact } from "../format.js";
import type { Flag } from "../report/findings.js";
import { counted } from "../values/text.js";

export function resized(artifact: Artifact, size: number): string {
  return `it has ${counted(size, "byte")}, and was sealed with ${counted(artifact.size, "byte")}`;
}

/** Says whether an artifact has its sealed size and digest, and flags it if not. */
export function checkDigest(
  artifact: Artifact,
  { size, digest }: { size: number; digest: string },
  flag: Flag,
): boolean {
  if (size === artifact.size && digest === artifact.digest) return true;
  flag(
    "artifact_digest_mismatch",
    size === artifact.size ? "its content does not have the sealed digest" : resized(artifact, size),
  );
  return false;
}
