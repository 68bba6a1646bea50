// Verifies a bundle, gets one attestation of its seal, and stores it in the bundle or beside it.
import type { Stats } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { withLock } from "../io/lock.js";
import { openSigner } from "../keys/open.js";
import type { KeyOptions, Signer } from "../keys/signer.js";
import { refusal, wrongCall } from "../verify/core/errors.js";
import { LIMITS, type TrustFile } from "../verify/core/format.js";
import type { SeenBundle } from "../verify/core/observer.js";
import type { Report } from "../verify/core/report/report.js";
import { compareBytes } from "../verify/core/values/bytes.js";
import { explain, readTrustFile, STDIN } from "../verify/node/files.js";
import type { OnProgress } from "../verify/node/progress.js";
import { verifyObserved } from "../verify/node/verify.js";
import { writeAtomically } from "../verify/node/write.js";
import { countersign } from "./countersign.js";
import { insertInArchive, insertInFolder } from "./insert.js";
import { refuseUnfit, warningsAbout } from "./fitness.js";
import { parseAuthority, requestTimestamp } from "./timestamp.js";

export interface AttestOptions extends KeyOptions {
  /** An RFC 3161 authority's address. Give this or `countersign`. */
  timestamp?: string;
  /** How long the authority may take; by default 30. */
  timeoutSeconds?: number;
  /** A key, as `build` takes one. */
  countersign?: string | Signer;
  /** Writes the attestation to this new file, and leaves the bundle as it is. */
  output?: string;
  /** For verifying the bundle, and for telling whether the new attestation will count. */
  trust?: string | TrustFile;
  jobs?: number;
  onProgress?: OnProgress;
}

export interface Attested {
  type: "timestamp" | "countersignature";
  /** The bundle's id, which no attestation changes. */
  id: string;
  /** In the bundle, or `output`. */
  path: string;
  /** The timestamp authority, or the countersigner's key id. */
  by: string;
  time?: string;
  /** False if the very same attestation was there already. */
  added: boolean;
  /** What the verifier found before it was added. */
  verdict: Report["verdict"];
  warnings: string[];
}

const BESIDE = "Write the attestation beside it with -o, and give that file to `verify --attestation`.";

/** After any error, the bundle is as it was. */
export async function attest(bundle: string, options: AttestOptions): Promise<Attested> {
  await checkCall(bundle, options);
  const { output } = options;
  const trust = typeof options.trust === "string" ? await readTrustFile(options.trust) : options.trust;
  const signer = options.countersign === undefined ? undefined : await openSigner(options.countersign, options);
  const job = { ...options, bundle, trust, signer };
  try {
    if (output !== undefined) return await attestBeside(job, output);
    // Replacing a link would leave the bundle that it points to without the attestation.
    const file = await realpath(bundle);
    await writable(file);
    return await withLock(file, () => attestInPlace(job, file));
  } catch (error) {
    throw explain(error);
  }
}

type Job = AttestOptions & { bundle: string; trust?: TrustFile; signer?: Signer };

async function checkCall(bundle: string, { timestamp, countersign, output }: AttestOptions): Promise<void> {
  if ((timestamp === undefined) === (countersign === undefined)) {
    throw wrongCall("give either --timestamp URL or --countersign KEY", { hint: "There is no default authority." });
  }
  if (timestamp !== undefined) parseAuthority(timestamp);
  if (output === undefined) {
    if (bundle === STDIN) throw wrongCall("a bundle on standard input cannot be changed", { hint: BESIDE });
    return;
  }
  const suffix = timestamp === undefined ? ".dsse.json" : ".tsr";
  if (!output.endsWith(suffix)) {
    throw wrongCall(`the name must end in ${suffix}`, { file: output, hint: "Verifiers tell attestations by that." });
  }
  if (timestamp !== undefined && (await stat(output).catch(() => undefined))) {
    throw wrongCall("this already exists", {
      file: output,
      hint: "An earlier timestamp is worth more. Choose another name.",
    });
  }
}

async function writable(file: string): Promise<Stats> {
  const stats = await stat(file);
  // Renaming would replace even a read-only file, which is how a locked bundle is marked.
  if ((stats.isFile() || stats.isDirectory()) && stats.mode & 0o222) return stats;
  throw wrongCall("this bundle is read-only", { file, hint: BESIDE });
}

async function attestBeside(job: Job, output: string): Promise<Attested> {
  const { bytes, result } = await obtain(job, await examine(job));
  const there = await readFile(output).catch(() => undefined);
  const added = !there?.equals(bytes);
  if (added) await writeAtomically(output, bytes, { overwrite: false });
  return { ...result, path: output, added };
}

async function attestInPlace(job: Job, file: string): Promise<Attested> {
  const stats = await writable(file);
  const examined = await examine(job);
  const { bytes, result } = await obtain(job, examined);
  const { attestations, seen } = examined;
  const same = [...attestations].find(([, each]) => compareBytes(each, bytes) === 0);
  if (same) return { ...result, path: `attestations/${same[0].replace(/^attestations\//, "")}`, added: false };
  if (attestations.size >= LIMITS.attestations) {
    const hint = "Verifiers read no more, in the bundle or beside it.";
    throw refusal(`the bundle already has ${LIMITS.attestations} attestations`, { file: job.bundle, hint });
  }
  const addition = { path: result.path, bytes, sealBytes: seen.sealBytes };
  await (stats.isDirectory() ? insertInFolder(file, addition) : insertInArchive(file, stats, addition, job.onProgress));
  return { ...result, added: true };
}

interface Examined {
  seen: SeenBundle;
  attestations: Map<string, Uint8Array>;
  report: Report;
}

async function examine({ bundle, trust, jobs, signer, onProgress }: Job): Promise<Examined> {
  let seen: SeenBundle | undefined;
  const attestations = new Map<string, Uint8Array>();
  const report = await verifyObserved(
    [bundle],
    { trust, jobs },
    {
      bundle: (each) => void (seen = each),
      attestation: (name, bytes) => attestations.set(name, bytes),
      progress: (done, total) => onProgress?.("Verifying", done, total),
    },
  );
  refuseUnfit(report, bundle, { vouching: signer !== undefined, withTrust: trust !== undefined });
  return { seen: seen!, attestations, report };
}

async function obtain(
  job: Job,
  { seen, report }: Examined,
): Promise<{ bytes: Uint8Array; result: Omit<Attested, "added"> }> {
  const { signer, trust } = job;
  const common = { id: seen.id, verdict: report.verdict };
  const warnings = warningsAbout(report, { vouching: signer !== undefined, withTrust: trust !== undefined });
  if (signer) {
    const { name, bytes } = await countersign(seen, signer, trust);
    if (trust && !trust.keys.some(({ kid, purposes }) => kid === signer.keyId && purposes.includes("seal"))) {
      warnings.push(
        `The countersignature counts only where ${signer.keyId} is trusted to seal, and in this trust file it is not.`,
      );
    }
    return {
      bytes,
      result: { type: "countersignature", path: `attestations/${name}`, by: signer.keyId, ...common, warnings },
    };
  }
  const { name, bytes, authority, time } = await requestTimestamp(job.timestamp!, seen.sealBytes, job);
  if (trust) {
    const { checkTimestamp } = await import("../verify/core/witness/timestamp.js");
    const outcome = await checkTimestamp(bytes, seen.sealBytes, trust.timestamp_roots ?? []);
    if (outcome.status === "invalid") {
      throw refusal(`the timestamp would make the bundle fail: ${outcome.reason}`, { hint: "Use another authority." });
    }
    if (outcome.status === "untrusted")
      warnings.push(`The timestamp does not count with this trust file: ${outcome.reason}.`);
  }
  return {
    bytes,
    result: { type: "timestamp", path: `attestations/${name}`, by: authority, time, ...common, warnings },
  };
}
