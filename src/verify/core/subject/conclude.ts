// The last step: what can be judged only when all the evidence has been seen.
import type { History } from "../merge/history.js";
import type { Tally } from "../report/tally.js";
import type { Run } from "../run.js";
import { checkExpectations } from "../trust/requirements.js";

/** `parts` are the bundles of a series, or `whole` by itself. */
export function conclude(run: Run, { chains }: History, whole: Tally, parts: readonly Tally[] = [whole]): void {
  if (parts.some(({ stopped }) => stopped)) return;
  if (whole.subject !== "proof") {
    chains.finish(whole, parts);
    for (const part of parts) part.ran({ chains: part.chains.length > 0 });
  }
  run.openings.noteUnmatched(whole.findings.at({}));
  if (checkExpectations(run.given, whole, chains)) whole.ran({ requirements: true });
}
