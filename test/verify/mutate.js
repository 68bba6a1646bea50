// Switches off each condition of the verifier's core in turn, and prints those that no case notices. By hand:
//   npm run build && npm install --no-save @stryker-mutator/instrumenter@9 && node test/verify/mutate.js [PATTERN]
// Stryker makes the mutants. Its own runners start the tests afresh for each, which takes hours; this takes minutes.
import { cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { Instrumenter } from "@stryker-mutator/instrumenter";
import { TRUST, toTar } from "../support/forge.js";
import { CASES, detailOf, outcomeOf } from "./cases/index.js";

const COPY = "dist/mutants";
cpSync("dist/src/verify", COPY, { recursive: true });
const files = readdirSync(`${COPY}/core`, { recursive: true })
  .filter((name) => name.endsWith(".js") && !name.startsWith("generated") && name.match(process.argv[2]))
  .map((name) => ({
    name: `${COPY}/core/${name}`,
    content: readFileSync(`${COPY}/core/${name}`, "utf8"),
    mutate: true,
  }));
const quiet = new Proxy({}, { get: () => () => false });
const made = await new Instrumenter(quiet).instrument(files, { plugins: null, excludedMutations: [], ignorers: [] });
for (const { name, content } of made.files) writeFileSync(name, content);

const stryker = (globalThis.__stryker__ = {});
const load = (path) => import(`../../${COPY}/${path}.js`);
const [{ verifyEvidence }, { parseExpectations }, { withHost }] = await Promise.all(
  ["core/verify", "core/given", "node/host"].map(load),
);

async function prepare({ make }, host) {
  const { targets, anchors = [], openings = [], attestations = {}, expect = {}, series, ...rest } = await make();
  const sources = await Promise.all(
    targets.map(async (target) => {
      const bytes = target instanceof Map ? gzipSync(await toTar(target)) : Buffer.from(target);
      return {
        name: typeof target === "string" ? "a.json" : "a.tgz",
        open: async function* () {
          yield bytes;
        },
      };
    }),
  );
  const trust = "trust" in rest ? (rest.trust ?? { keys: [] }) : TRUST;
  const beside = Object.entries(attestations).map(([path, data]) => ({ path, bytes: Buffer.from(data) }));
  return async () =>
    verifyEvidence(
      host,
      sources,
      { trust, anchors, openings, attestations: beside, expect: parseExpectations(expect), series },
      {},
    );
}

await withHost(1, async (host) => {
  const trials = [];
  for (const one of CASES) {
    const run = await prepare(one, host);
    const judge = (report) => [outcomeOf(report, one.codes), detailOf(report)];
    stryker.currentTestId = one.name;
    const expected = judge(await run());
    const holds = () =>
      run().then(
        (report) => isDeepStrictEqual(judge(report), expected),
        () => false,
      );
    trials.push({ holds, hits: stryker.mutantCoverage.perTest[one.name] ?? {} });
  }
  stryker.currentTestId = undefined;
  // A mutant may leave a promise pending or rejected, and is then caught too.
  process.on("unhandledRejection", () => {});
  const within = (promise) => new Promise((resolve) => void (promise.then(resolve), setTimeout(resolve, 5000, false)));

  const counts = { caught: 0, survived: 0, unreached: 0 };
  for (const { id, mutatorName, fileName, location, replacement } of made.mutants) {
    if (mutatorName !== "ConditionalExpression") continue;
    const reaching = trials.filter(({ hits }) => hits[id]);
    let status = reaching.length > 0 ? "survived" : "unreached";
    for (const trial of reaching) {
      Object.assign(stryker, { activeMutant: id, hitCount: 0, hitLimit: trial.hits[id] * 1000 });
      if (await within(trial.holds())) continue;
      // Its neighbours are likely to be caught by the same case.
      trials.unshift(...trials.splice(trials.indexOf(trial), 1));
      status = "caught";
      break;
    }
    counts[status]++;
    if (status === "caught") continue;
    const line = files.find(({ name }) => name === fileName).content.split("\n")[location.start.line];
    const text = line.slice(
      location.start.column,
      location.end.line === location.start.line ? location.end.column : undefined,
    );
    console.log(`${status} ${fileName.slice(COPY.length + 1)}:${location.start.line + 1} ${text} → ${replacement}`);
  }
  console.log(counts);
});
