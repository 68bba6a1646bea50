// The evidence at a path, as passes that verify it.
import { refusal, wrongCall } from "../verify/core/errors.js";
import { CODES } from "../verify/core/report/codes.js";
import type { Report } from "../verify/core/report/report.js";
import { causesOf, causeWords, type Pass } from "../verify/desk/pass.js";
import type { OnProgress } from "../verify/node/progress.js";
import { sourceAt } from "../verify/node/sources.js";
import { verifyObserved, type VerifyOptions } from "../verify/node/verify.js";

export interface EvidenceOptions extends Omit<VerifyOptions, "series"> {
  onProgress?: OnProgress;
}

export function passOver(path: string, options: EvidenceOptions): Pass {
  const { trust, anchors, openings, attestations, expect, jobs, onProgress } = options;
  let passes = 0;
  return (observer) => {
    const stage = passes++ === 0 ? "Verifying" : "Verifying again";
    return verifyObserved(
      [path],
      { trust, anchors, openings, attestations, expect, jobs },
      { ...observer, progress: (done, total) => onProgress?.(stage, done, total) },
    );
  };
}

/** For work that reads the evidence more than once. */
export async function refusePipe(path: string): Promise<void> {
  const source = await sourceAt(path);
  if (!("once" in source && source.once)) return;
  throw wrongCall("this must be read twice, which a pipe cannot be", {
    file: source.name,
    hint: "Save it to a file, and name that.",
  });
}

/** Every file that the work reads, which no output may replace. */
export function inputsOf(
  path: string,
  { trust, anchors = [], openings = [], attestations = [] }: EvidenceOptions,
): string[] {
  return [path, trust, ...anchors, ...openings, ...attestations].filter((input) => typeof input === "string");
}

export function refuseFailed(report: Report, consequence: string): void {
  if (report.verdict !== "failed") return;
  const cause = causesOf(report)[0]!;
  throw refusal(`the bundle fails verification, so ${consequence}. ${causeWords(cause)}`, {
    hint: `${CODES[cause.code].action}\n\`evseal verify\` lists every finding.`,
  });
}
