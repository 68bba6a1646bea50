// What the audit procedures share: each sees the evidence in a pass that verifies it, and says how far that went.
import { refusal, wrongCall } from "../core/errors.js";
import type { TrustFile } from "../core/format.js";
import { NO_TRUST } from "../core/given.js";
import type { Host } from "../core/host.js";
import type { Observer } from "../core/observer.js";
import { CODES } from "../core/report/codes.js";
import type { Finding, Report } from "../core/report/report.js";
import { placeWords } from "../core/report/words.js";
import { startRun, type Run } from "../core/run.js";

/** Verifies the evidence from its start, each time that it is called. */
export type Pass = (observer: Observer) => Promise<Report>;

/** For work that goes no further than the seal. */
export function sealRun(host: Host, trust: TrustFile = NO_TRUST): Run {
  return startRun(host, { trust, anchors: [], openings: [], attestations: [], expect: {}, series: false }, {});
}

export function joinObservers(first: Observer, second: Pick<Observer, "bundle" | "attestation" | "record">): Observer {
  return {
    ...first,
    bundle: async (bundle) => void (await first.bundle?.(bundle), await second.bundle?.(bundle)),
    attestation: (name, bytes) => void (first.attestation?.(name, bytes), second.attestation?.(name, bytes)),
    record: async (seen) => void (await first.record?.(seen), await second.record?.(seen)),
  };
}

/** The findings that keep the verdict from being `valid`, the gravest first. */
export function causesOf({ findings, verdict }: Pick<Report, "findings" | "verdict">): Finding[] {
  const severity = verdict === "failed" ? "failed" : "unavailable";
  return findings.filter((finding) => finding.check !== "controls" && finding.severity === severity);
}

export function causeWords(finding: Finding): string {
  const place = placeWords(finding);
  return `${CODES[finding.code].says} (${place && `${place}: `}${finding.message}) [${finding.code}]`;
}

/** To stand above whatever is shown from the evidence: one sentence, then the first cause of each code. */
export function standingWords(report: Report): string[] {
  if (report.verdict === "valid") {
    const whole = report.subject === "bundle" || report.subject === "series";
    return [`Verified: the evidence is valid${whole ? "" : ", though it does not show that nothing is missing"}.`];
  }
  const causes = causesOf(report).filter(({ code }, at, all) => all.findIndex((other) => other.code === code) === at);
  return [
    report.verdict === "failed"
      ? "NOT VERIFIED: the evidence FAILED verification. Do not rely on what follows."
      : "NOT VERIFIED: something could not be checked, so what follows is not confirmed.",
    ...causes.map(causeWords),
  ];
}

/** Refuses evidence whose verification stopped part-way, since what was seen of it is not all that it holds. */
export function requireRead(report: Report): void {
  // The last check is reached only if nothing stopped the others.
  if (report.checks.series !== "not_performed") return;
  const [cause] = causesOf(report);
  throw refusal(`the evidence could not be read to its end${cause ? `. ${causeWords(cause)}` : ""}`, {
    hint: cause && CODES[cause.code].action,
  });
}

/** For a procedure that speaks of all the records that there are. */
export function requireWhole(report: Report, subjects: readonly Report["subject"][] = ["bundle"]): void {
  if (subjects.includes(report.subject)) return requireRead(report);
  const what = { proof: "a proof file", records: "a file of bare records", series: "a series", bundle: "a bundle" };
  throw wrongCall(`this is ${what[report.subject]}, and one whole bundle is needed`, { hint: "Name the bundle." });
}
