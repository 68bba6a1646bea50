import { CODES, type Code, type Severity } from "./codes.js";
import type { RecordStatus, Report, Verdict } from "./report.js";

export function severityOf(code: Code, subject: Report["subject"]): Severity {
  // Bare records have no seal to rest on.
  if (subject === "records" && (code === "record_unsigned" || code === "no_events")) return "unavailable";
  return CODES[code].severity;
}

export function resultOf(severities: readonly Severity[]): Verdict {
  if (severities.includes("failed")) return "failed";
  return severities.includes("unavailable") ? "incomplete" : "valid";
}

/** A record's own status, from its findings under `records` and `keys`. */
export function statusOf(codes: readonly Code[]): RecordStatus {
  let status: RecordStatus = "valid";
  for (const code of codes) {
    const { check, severity } = CODES[code];
    if (check !== "records" && check !== "keys") continue;
    if (severity === "failed") return "failed";
    if (severity === "unavailable") status = "not_performed";
  }
  return status;
}
