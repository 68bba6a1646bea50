// Each limit of the format from both sides, and other hostile bundles, in the memory that a verifier may use.
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import canonicalize from "canonicalize";
import { digest } from "../test/support/events.js";
import { seal, toTar } from "../test/support/forge.js";
import { heading, inFolder, row, verify } from "./measure.js";
import { emptyWorkspace } from "./workload.js";

const MIB = 2 ** 20;
const CAP_MEGABYTES = 512;

const log = (id, more) =>
  canonicalize({ schema_version: "1.0.0", log_record: { id: String(id), source: "s", ...more } });
const logOf = (size, id = 1) => log(id, { raw: "x".repeat(size - log(id, { raw: "" }).length) });
const recordFile = (size) => seal({ log: [1, 2, 3, 4].map((id) => logOf(size / 4 - 1, id)) });
const emptyFiles = (count) => seal({ files: Object.fromEntries(Array.from({ length: count }, (_, i) => [i, ""])) });
const undeclared = (size) => seal({}).set("extra", Buffer.alloc(size));
const attested = (count, size) =>
  new Map([...seal({}), ...Array.from({ length: count }, (_, i) => [`attestations/${i}.bin`, Buffer.alloc(size)])]);

function manifestOf(size) {
  const padded = (length) => seal({}, { manifest: { annotations: { a: "x".repeat(length) } } });
  return padded(size - padded(0).get("manifest.json").length);
}

/** One record file of `count` such lines, sealed under any root. */
function repeated(line, count) {
  const bytes = Buffer.alloc(line.length * count, line);
  const edit = ({ artifacts: [entry] }) =>
    Object.assign(entry, { size: bytes.length, digest: digest(bytes), records: { ...entry.records, count } });
  return seal({ event: ["x"] }, { edit }).set("events/000001.jsonl", bytes);
}

/** The exit status, the finding if one is expected, and the bundle. */
const [WORKS, REFUSED] = [[0], [3, "limit_exceeded"]];
const CASES = {
  "a line of 16 MiB": [WORKS, () => seal({ log: [logOf(16 * MIB)] })],
  "a longer line": [REFUSED, () => seal({ log: [logOf(16 * MIB + 1)] })],
  "a line nested 8 million deep": [REFUSED, () => seal({ log: ["[".repeat(8e6) + "]".repeat(8e6)] })],
  "a record file of 64 MiB": [WORKS, () => recordFile(64 * MIB)],
  "a larger record file": [REFUSED, () => recordFile(64 * MIB + 4)],
  "a record file of 64 MiB in short records": [
    WORKS,
    () => seal({ log: Array.from({ length: 950_000 }, (_, i) => log(i)) }),
  ],
  "a manifest of 128 MiB": [WORKS, () => manifestOf(128 * MIB)],
  "a larger manifest": [REFUSED, () => manifestOf(128 * MIB + 1)],
  "500,000 artifacts": [WORKS, () => emptyFiles(500_000)],
  "more artifacts": [REFUSED, () => emptyFiles(500_001)],
  "more than 50 million records": [
    REFUSED,
    () => seal({ log: [log(1)] }, { edit: ({ artifacts }) => (artifacts[0].records.count = 50_000_001) }),
  ],
  "16 attestations of 64 KiB": [WORKS, () => attested(16, 64 * 1024)],
  "more attestations": [REFUSED, () => attested(17, 1)],
  "255 MiB undeclared": [[1, "undeclared_artifact"], () => undeclared(255 * MIB)],
  "1 GiB undeclared": [[1, "limit_exceeded"], () => undeclared(1024 * MIB)],
  "1 GiB in the place of a small file": [
    [1, "artifact_digest_mismatch"],
    () => seal({ files: { a: "a" } }).set("files/a", Buffer.alloc(1024 * MIB)),
  ],
  "a million bad records": [[1, "schema_invalid"], () => repeated('{"audit_event":{}}\n', 1_000_000)],
};

export async function limits() {
  heading("`verify` at the limits, one round");
  emptyWorkspace();
  for (const [name, [[status, code], make]] of Object.entries(CASES)) {
    writeFileSync(inFolder("bundle.tgz"), gzipSync(await toTar(make()), { level: 1 }));
    const result = verify("bundle.tgz --json", { status });
    if (code && !JSON.parse(result.stdout).totals[code]) throw new Error(`${name}: no ${code}`);
    row(`${name}: ${code ? `\`${code}\`` : "valid"}`, result);
    if (result.megabytes > CAP_MEGABYTES) process.exitCode = 1;
  }
}
