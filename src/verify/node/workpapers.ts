// Verifies once, and writes the HTML report and the CSV from what that pass saw.
import { createReadStream } from "node:fs";
import { access, appendFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Observer } from "../core/observer.js";
import type { Report } from "../core/report/report.js";
import { finishCsv } from "../paper/csv.js";
import { gatherPapers } from "../paper/gather.js";
import type { Basis } from "../paper/view/paper.js";
import { reportFile } from "../paper/view/report.js";
import { withTemporary, writeAtomically } from "./write.js";

export async function withWorkpapers(
  { html, csv, basis }: { html?: string; csv?: string; basis: Basis },
  run: (observer: Observer) => Promise<Report>,
): Promise<Report> {
  // A mistyped folder should not come to light only after a long run.
  for (const file of [html, csv]) if (file !== undefined) await access(dirname(file));
  return withTemporary(join(tmpdir(), "evseal-rows"), async (drafts) => {
    const keepRows = (rows: string): Promise<void> => appendFile(drafts, rows, { mode: 0o600 });
    const { report, overview } = await gatherPapers(run, csv === undefined ? undefined : keepRows);
    if (html !== undefined)
      await writeAtomically(html, reportFile({ report, overview, basis, at: new Date().toISOString() }));
    if (csv !== undefined) await writeAtomically(csv, finishCsv(createReadStream(drafts, "utf8"), report));
    return report;
  });
}
