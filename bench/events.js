// Signing, sealing and verifying many events.
import { mkdirSync, readdirSync } from "node:fs";
import {
  BASELINE,
  VERIFIER,
  alternate,
  heading,
  inFolder,
  node,
  remove,
  row,
  table,
  timed,
  verify,
} from "./measure.js";
import { build, sign, signOneMore, workload } from "./workload.js";

const [COUNT, MILLION] = [100_000, 1_000_000];

function signAfresh() {
  remove(...readdirSync(inFolder("workspace/events")).map((name) => `workspace/events/${name}`));
  return sign();
}

const buildAfresh = (output) => {
  remove(output);
  return build(output);
};

const MAIN = {
  "`sign`": signAfresh,
  "`build`": () => buildAfresh("bundle.tar"),
  "`verify`": () => verify("bundle.tar"),
};

export function start() {
  workload(10);
  sign();
  build("bundle.tar.gz");
  const steps = {
    "`node -e 0`": () => timed(process.execPath, ["-e", "0"]),
    "`evseal-verify`": () => timed(process.execPath, [VERIFIER, "bundle.tar.gz", "--trust", "trust.json"]),
  };
  table("10 events", alternate(steps, 21));
}

let atCount;

export function speed() {
  workload(COUNT);
  const baseline = () => node(BASELINE, [String(COUNT)]);
  atCount = alternate({ baseline, ...MAIN });
  table("100,000 events", atCount);
  const others = {
    baseline,
    "`build` to `.tar.gz`": () => buildAfresh("bundle.tar.gz"),
    "`verify` of `.tar.gz`": () => verify("bundle.tar.gz"),
    "`verify --jobs 1`": () => verify("bundle.tar --jobs 1"),
    "`verify` on WebAssembly": () => verify("bundle.tar", { env: { EVSEAL_CRYPTO: "wasm" } }),
  };
  table("The same in other ways, one round", alternate(others, 1));
}

export function scale() {
  if (!atCount) workload(COUNT);
  const small = atCount ?? alternate(MAIN);
  workload(MILLION);
  heading("1,000,000 events, one round", "Against 100,000");
  for (const [name, step] of Object.entries(MAIN)) row(name, step(), small[name]);

  let n = MILLION;
  mkdirSync(inFolder("empty"));
  const steps = {
    "to an empty file": () => signOneMore(++n, `empty/${n}.jsonl`),
    "to a file of 1,000,000": () => signOneMore(++n),
  };
  table("`sign` adds one event", alternate(steps));
}
