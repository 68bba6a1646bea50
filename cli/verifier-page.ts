import { fileURLToPath } from "node:url";
import { digestOf } from "../src/verify/core/crypto.js";
import { hashes } from "../src/verify/node/crypto.js";
import { readWhole } from "../src/verify/node/files.js";
import { print } from "../src/verify/node/terminal.js";
import { writeAtomically } from "../src/verify/node/write.js";
import { command } from "./command.js";
import { output } from "./options.js";

export default command({
  usage: "verifier-page",
  describe: "Write the verifier as one HTML file, which opens by double-click and makes no connection.",
  examples: ["evseal verifier-page -o evseal-verify.html"],
  options: (parser) => parser.options({ output: output("the file to write") }),
  async run({ output }) {
    const page = await readWhole(fileURLToPath(import.meta.resolve("#page")));
    await writeAtomically(output, page);
    print(`Wrote ${output}. Open it in a browser.`, `Its digest, to compare copies by: ${digestOf(hashes, page)}`);
  },
});
