// Preloaded into a measured process: writes its peak resident bytes, all threads together, to descriptor 3.
const { readFileSync, writeSync } = require("node:fs");

// On Linux, maxRSS starts from the size of the process that forked this one.
const kibibytes = () =>
  process.platform === "linux"
    ? /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]
    : process.resourceUsage().maxRSS;

if (require("node:worker_threads").isMainThread) process.on("exit", () => writeSync(3, String(kibibytes() * 1024)));
