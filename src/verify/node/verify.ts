import type { Anchor, Opening, TrustFile } from "../core/format.js";
import type { Observer } from "../core/observer.js";
import type { Report } from "../core/report/report.js";

export interface VerifyOptions {
  /** A trust file's path, or its content. Without one no key is known, so the verdict is at best `incomplete`. */
  trust?: string | TrustFile;
  /** Paths of anchor files, or anchors. */
  anchors?: readonly (string | Anchor)[];
  /** Paths of openings files, or openings. */
  openings?: readonly (string | Opening)[];
  /** Paths of timestamps (`.tsr`) and countersignatures (`.dsse.json`) that lie beside the bundle. */
  attestations?: readonly string[];
  /** `period` as on the command line, such as `2026-09`, with its days beginning in `timezone`. */
  expect?: { tenant?: string; period?: string; timezone?: string; id?: string };
  /** Verifies the bundles as one series, in whatever order they are given. */
  series?: boolean;
  /** Threads; by default the cores. Small input starts none. */
  jobs?: number;
}

/** `verify`, for the parts of evseal that also need to see the evidence. */
export function verifyObserved(
  targets: readonly string[],
  options: VerifyOptions,
  observer: Observer,
): Promise<Report> {
  return Promise.reject(new Error(`not built yet: ${JSON.stringify([targets, options, observer])}`));
}

/**
 * Verifies a bundle (a tar, a gzip, its folder, or `-` for standard input), a series, a proof file or bare records.
 * Bad evidence gives a report; only a wrong call or a file that cannot be opened throws.
 */
export function verify(targets: string | readonly string[], options: VerifyOptions = {}): Promise<Report> {
  return verifyObserved(typeof targets === "string" ? [targets] : targets, options, {});
}
