import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT, findProgram, run } from "../support/run.js";

const SCRIPT = process.platform === "linux" && findProgram("script");
const CLEAR = "\r\x1b[K";
const moduleOf = (name) => JSON.stringify(pathToFileURL(join(ROOT, "dist/src/verify/node", name)));

/** A command on a terminal, which reports once that it is half done and then does `ending`. */
function onTerminal(stage, ending) {
  const PROGRAM = `
    import { setTimeout as sleep } from "node:timers/promises";
    import { withProgress } from ${moduleOf("progress.js")};
    import { runCommand } from ${moduleOf("terminal.js")};
    await runCommand("test", () => withProgress(async (onProgress) => {
      await sleep(300);
      onProgress(${JSON.stringify(stage)}, 500, 1000);
      ${ending};
    }));`;
  const env = { NODE: process.execPath, PROGRAM, SHELL: "/bin/sh", TERM: "xterm" };
  return run(SCRIPT, ["-qec", '"$NODE" --input-type=module -e "$PROGRAM"', "/dev/null"], { env });
}

test.skipIf(!SCRIPT).for([
  ["the work's end", "return 0", 0],
  ["Ctrl-C", 'process.kill(process.pid, "SIGINT"); await sleep(60_000)', 130],
])("the bar is gone after %s", async ([, ending, status]) => {
  const result = await onTerminal("Signing", ending);
  expect(result.status).toBe(status);
  expect(result.stdout.split(CLEAR)).toEqual(["", expect.stringMatching(/^Signing \[#{12}-{12}\] 50%/), ""]);
});

test.skipIf(!SCRIPT)("a name in the bar stays text", async () => {
  const { stdout } = await onTerminal("Fetching \x1b[2J", "return 0");
  expect(stdout).toContain("Fetching \\u{1b}[2J [");
});
