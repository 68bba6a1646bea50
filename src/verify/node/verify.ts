import { wrongCall } from "../core/errors.js";
import type { Anchor, Opening, TrustFile } from "../core/format.js";
import { NO_TRUST, parseExpectations, type Expectations, type Given } from "../core/given.js";
import { readShaped } from "../core/json/read.js";
import type { Observer } from "../core/observer.js";
import type { Report } from "../core/report/report.js";
import { misfit, type Shapes } from "../core/schema.js";
import { trustMisfit } from "../core/trust/file.js";
import { verifyEvidence } from "../core/verify.js";
import { readChunks, readTrustFile, readWhole } from "./files.js";
import { withHost } from "./host.js";
import { threadCount } from "./pool.js";
import { sourceAt } from "./sources.js";

export interface VerifyOptions {
  /** A trust file's path, or its content. Without one no key is known, so the verdict is at best `incomplete`. */
  trust?: string | TrustFile;
  /** Paths of anchor files, or anchors. */
  anchors?: readonly (string | Anchor)[];
  /** Paths of openings files, or openings. */
  openings?: readonly (string | Opening)[];
  /** Paths of timestamps (`.tsr`) and countersignatures (`.dsse.json`) that lie beside the bundle. */
  attestations?: readonly string[];
  expect?: Expectations;
  /** Verifies the bundles as one series, in whatever order they are given. */
  series?: boolean;
  /** Threads; by default the cores. Small input starts none. */
  jobs?: number;
}

/** `verify`, for the parts of evseal that also need to see the evidence. */
export async function verifyObserved(
  targets: readonly string[],
  options: VerifyOptions,
  observer: Observer,
): Promise<Report> {
  const threads = threadCount(options.jobs);
  const given: Given = {
    expect: parseExpectations(options.expect ?? {}),
    trust: await trustOf(options.trust),
    anchors: await gather("anchor", options.anchors),
    openings: await gather("opening", options.openings),
    attestations: await Promise.all(
      (options.attestations ?? []).map(async (path) => ({ path, bytes: await readWhole(path) })),
    ),
    series: options.series ?? false,
  };
  const sources = await Promise.all(targets.map(sourceAt));
  return withHost(threads, (host) => verifyEvidence(host, sources, given, observer));
}

/**
 * Verifies a bundle (a tar, a gzip, its folder, or `-` for standard input), a series, a proof file or bare records.
 * Bad evidence gives a report; only a wrong call or a file that cannot be opened throws.
 */
export function verify(targets: string | readonly string[], options: VerifyOptions = {}): Promise<Report> {
  return verifyObserved(typeof targets === "string" ? [targets] : targets, options, {});
}

async function trustOf(trust: VerifyOptions["trust"] = NO_TRUST): Promise<TrustFile> {
  if (typeof trust === "string") return readTrustFile(trust);
  const wrong = trustMisfit(trust);
  if (wrong) throw wrongCall(`the trust file is refused: ${wrong.message}`);
  return trust;
}

/** Each item is a value, or the path of a file of them. */
export async function gather<Shape extends "anchor" | "opening">(
  shape: Shape,
  items: readonly (string | Shapes[Shape])[] = [],
): Promise<Shapes[Shape][]> {
  const values: Shapes[Shape][] = [];
  for (const item of items) {
    if (typeof item === "string") {
      for await (const { value } of readShaped(shape, item, readChunks(item))) values.push(value);
      continue;
    }
    const wrong = misfit(shape, item);
    if (wrong) throw wrongCall(`an ${shape} is refused: ${wrong.message}`);
    values.push(item);
  }
  return values;
}
