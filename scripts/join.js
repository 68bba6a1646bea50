// Makes the command `evseal` and the package evseal-verify from what `tsc` wrote. Loading a hundred modules one by one
// would take longer than checking a small bundle does, so ours are joined. Libraries stay packages of their own.
import { chmodSync, cpSync, rmSync, statSync } from "node:fs";
import { build } from "esbuild";

async function join(outdir, command, entryPoints) {
  rmSync(outdir, { recursive: true, force: true });
  await build({
    entryPoints,
    outdir,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
  });
  chmodSync(`${outdir}/${command}.js`, 0o755);
}

await join("dist/bin", "evseal", { evseal: "dist/cli/main.js" });

const [FROM, TO] = ["dist/src/verify", "src/verify/dist"];
await join(TO, "bin", { index: `${FROM}/index.js`, bin: `${FROM}/node/bin.js`, worker: `${FROM}/node/worker.js` });
const isTypes = (path) => path.endsWith(".d.ts") || statSync(path).isDirectory();
cpSync(FROM, `${TO}/types`, { recursive: true, filter: isTypes });
cpSync("dist/evseal-verify.html", `${TO}/evseal-verify.html`);
