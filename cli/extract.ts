import { extract } from "../src/audit/extract.js";
import { counted } from "../src/verify/core/values/text.js";
import { formatBytes } from "../src/verify/node/progress.js";
import { advise, print, printJson } from "../src/verify/node/terminal.js";
import { command } from "./command.js";
import { bundle, evidence, standingLines, verdictStatus, withEvidence } from "./evidence.js";
import { output } from "./options.js";

export default command({
  usage: "extract <bundle>",
  describe: "Verify a bundle, and write its files to a folder. Of a bundle that fails, nothing is written",
  examples: ["evseal extract 2026-09.tar.gz -o 2026-09 --trust trust.json"],
  options: (parser) =>
    parser.positional("bundle", bundle).options({ output: output("a new or empty folder"), ...evidence }),
  async run(args) {
    const { output } = args;
    const result = await withEvidence(args, (options) => extract(args.bundle, { ...options, output }));
    const what = `${counted(result.artifacts, "file")} (${formatBytes(result.bytes)})`;
    if (args.json) printJson(result);
    else print(...standingLines(result.report), `Wrote ${what} to ${output}, each as it was sealed, with the seal.`);
    advise(...result.warnings);
    return verdictStatus(result.report);
  },
});
