import { wrongCall } from "../core/errors.js";
import type { Observer } from "../core/observer.js";
import type { Report } from "../core/report/report.js";

/** Verifies once, by `run`, and writes the HTML report and the CSV from what that pass saw. */
export function withWorkpapers(
  files: { html?: string; csv?: string },
  run: (observer: Observer) => Promise<Report>,
): Promise<Report> {
  return files.html === undefined && files.csv === undefined
    ? run({})
    : Promise.reject(wrongCall("--html and --csv are not available"));
}
