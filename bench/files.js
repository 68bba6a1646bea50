// Bundles of large files, and of many small ones.
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { alternate, heading, inFolder, row, table, timed, verify } from "./measure.js";
import { build, emptyWorkspace } from "./workload.js";

const MIB = 2 ** 20;

export function files() {
  emptyWorkspace();
  const names = Array.from({ length: 8 }, (_, i) => `workspace/files/${i}.bin`);
  for (const name of names) for (let i = 0; i < 16; i++) appendFileSync(inFolder(name), randomBytes(16 * MIB));
  build();
  mkdirSync(inFolder("unpacked"));
  timed("tar", ["-xf", "bundle.tar", "-C", "unpacked"]);
  const steps = {
    "`openssl dgst -sha256`": () =>
      timed("openssl", ["dgst", "-sha256", ...names.map((name) => name.replace("workspace", "unpacked"))]),
    "`verify` of the tar": () => verify("bundle.tar"),
    "`verify` of the folder": () => verify("unpacked"),
  };
  if (process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, "bagit.py")))) {
    timed("bagit.py", ["--quiet", "--sha256", "workspace/files"]);
    steps["`bagit.py --validate`"] = () => timed("bagit.py", ["--quiet", "--validate", "workspace/files"]);
  }
  table("2 GiB in 8 files", alternate(steps));
}

export function extremes() {
  heading("Extremes, one round");
  emptyWorkspace();
  writeFileSync(inFolder("workspace/files/large.bin"), "");
  truncateSync(inFolder("workspace/files/large.bin"), 8193 * MIB);
  row("`build`, one file past 8 GiB", build());
  row("`verify` of it", verify("bundle.tar"));

  emptyWorkspace();
  for (let i = 0; i < 100_000; i++) writeFileSync(inFolder(`workspace/files/${i}.txt`), `file ${i}\n`);
  row("`build`, 100,000 small files", build());
  row("`verify` of them", verify("bundle.tar"));
}
