// Makes src/verify/dist, the package evseal-verify, from what `tsc` wrote. Loading some seventy modules one by one
// would take longer than checking a small bundle does, so ours are joined. Libraries stay packages of their own.
import { chmodSync, cpSync, existsSync, rmSync, statSync } from "node:fs";
import { build } from "esbuild";

const [FROM, TO] = ["dist/src/verify", "src/verify/dist"];

rmSync(TO, { recursive: true, force: true });
await build({
  entryPoints: { index: `${FROM}/index.js`, bin: `${FROM}/node/bin.js`, worker: `${FROM}/node/worker.js` },
  outdir: TO,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  packages: "external",
});
chmodSync(`${TO}/bin.js`, 0o755);
const isTypes = (path) => path.endsWith(".d.ts") || statSync(path).isDirectory();
cpSync(FROM, `${TO}/types`, { recursive: true, filter: isTypes });
if (existsSync("dist/evseal-verify.html")) cpSync("dist/evseal-verify.html", `${TO}/evseal-verify.html`);
