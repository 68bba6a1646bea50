// Bytes in, a report out. Bad evidence is a finding; only a wrong call, a failed read or a bug throws.
import { wrongCall } from "./errors.js";
import { checkLedgerKeys, type Given } from "./given.js";
import type { Host, Source } from "./host.js";
import { History } from "./merge/history.js";
import type { Observer } from "./observer.js";
import type { Container } from "./read/entry.js";
import { identify, type Target } from "./read/target.js";
import type { Report } from "./report/report.js";
import { startRun, type Run } from "./run.js";
import { checkBundle, declaredBytes, withSeal } from "./subject/bundle.js";
import { conclude } from "./subject/conclude.js";
import { verifyProof } from "./subject/proof.js";
import { verifyRecords } from "./subject/records.js";
import { verifySeries } from "./subject/series.js";

export async function verifyEvidence(
  host: Host,
  sources: readonly Source[],
  given: Given,
  observer: Observer,
): Promise<Report> {
  checkLedgerKeys(host.crypto, given.trust);
  const run = startRun(host, given, observer);
  const targets: Target[] = [];
  for (const source of sources) targets.push(await identify(host, source));
  const bundles = targets.filter((target) => target.kind === "bundle");
  const files = targets.filter((target) => target.kind !== "bundle");
  const [first] = targets;

  if (!first)
    throw wrongCall("there is nothing to verify", { hint: "Name a bundle, a proof file or a file of records." });
  if (given.series) {
    if (files[0]) throw wrongCall("this is not a bundle, so it cannot be part of a series", { file: files[0].name });
    return verifySeries(run, bundles);
  }
  if (targets.every(({ kind }) => kind === "records")) return verifyRecords(run, files);
  if (targets.length > 1) {
    throw wrongCall("several bundles are verified together only as a series", {
      hint: "Add --series, or verify each by itself.",
    });
  }
  return first.kind === "bundle" ? verifyBundle(run, first.container) : verifyProof(run, first.open());
}

async function verifyBundle(run: Run, container: Container): Promise<Report> {
  const tally = await withSeal(run, container, async (sealed, tally) => {
    const history = new History(run.given.anchors, sealed.manifest.omissions);
    run.progress.total = declaredBytes(sealed.manifest);
    await checkBundle(run, sealed, tally, history, run.given.attestations);
    conclude(run, history, tally);
  });
  return tally.report();
}
