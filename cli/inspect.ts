import { inspect, type Inspection } from "../src/audit/inspect.js";
import { FOLDERS } from "../src/verify/core/format.js";
import { field, section, wrapped } from "../src/verify/core/report/text.js";
import { declarationWords, periodWords, reasonWords, timeWords } from "../src/verify/core/report/words.js";
import { counted, grouped, quote } from "../src/verify/core/values/text.js";
import { causeWords } from "../src/verify/desk/pass.js";
import { formatBytes } from "../src/verify/node/progress.js";
import { print, printJson } from "../src/verify/node/terminal.js";
import { command } from "./command.js";
import { bundle } from "./evidence.js";
import { json, trust } from "./options.js";

const SHOWN = 20;

export default command({
  usage: "inspect <bundle>",
  describe: "Show a bundle's manifest at a glance. It checks the seal alone; `evseal verify` checks the contents",
  examples: ["evseal inspect 2026-09.tar.gz --trust trust.json", "evseal inspect 2026-09.tar.gz --json"],
  options: (parser) => parser.positional("bundle", bundle).options({ trust, json }),
  async run({ bundle, trust, json }) {
    const inspection = await inspect(bundle, { trust });
    const failed = inspection.findings.some(({ severity }) => severity === "failed");
    if (json) printJson(inspection);
    else print(...linesOf(inspection, failed));
    return failed ? 1 : 0;
  },
});

function some<Item>(items: readonly Item[], row: (item: Item) => string[]): string[] {
  const more = items.length > SHOWN ? [`  and ${grouped(items.length - SHOWN)} more: --json lists them`] : [];
  return [...items.slice(0, SHOWN).flatMap(row), ...more];
}

function linesOf({ id, manifest, contents, key, findings }: Inspection, failed: boolean): string[] {
  const { request = {}, retention = {}, supersedes = [], annotations, export: made } = manifest;
  const listed = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(", ");
  const seal = failed ? "FAILED" : findings.length > 0 ? "is sound, but its key is not confirmed" : "is genuine";
  return [
    `The seal ${seal}. The contents are NOT VERIFIED: run \`evseal verify\`.`,
    ...findings.flatMap((finding) => wrapped("  - ", causeWords(finding))),
    ...section("What this is", [
      ...field("Bundle id", id),
      ...field("Tenant", manifest.tenant),
      ...field("Period", periodWords(made.period)),
      ...field(
        "Export",
        `${made.id}, sealed ${timeWords(made.created_at)} UTC by ${made.producer.name} ${made.producer.version}`,
      ),
      ...field("Request", listed(request.id, request.requested_by, request.purpose)),
      ...field(
        "Retention",
        listed(
          retention.class,
          retention.retain_until && `until ${timeWords(retention.retain_until)}`,
          retention.legal_hold && "legal hold",
        ),
      ),
      ...field("Follows", manifest.previous),
      ...some(supersedes, (replaced) => field("Replaces", replaced)),
      ...field("Annotations", annotations && Object.keys(annotations).slice(0, SHOWN).map(quote).join(", ")),
      ...field("Seal key", quote(key.key_id)),
      ...field("Fingerprint", key.fingerprint),
      ...field("Merkle root", manifest.merkle_root),
    ]),
    ...section("What it lists", [
      ...contents.flatMap(({ kind, files, lines, bytes }) =>
        field(
          `${FOLDERS[kind]}/`,
          listed(lines !== undefined && counted(lines, "line"), counted(files, "file"), formatBytes(bytes)),
        ),
      ),
      ...(contents.length === 0 ? ["  nothing"] : []),
    ]),
    ...section(
      "Files",
      some(
        manifest.artifacts.filter(({ records }) => !records),
        ({ path, size }) => wrapped("  - ", `${path} (${formatBytes(size)})`),
      ),
    ),
    ...section(
      "What the exporter declares missing or redacted",
      some([...manifest.omissions, ...manifest.redactions], (declaration) =>
        wrapped("  - ", `${declaration.id}: ${declarationWords(declaration).claim}; ${reasonWords(declaration)}`),
      ),
    ),
  ];
}
