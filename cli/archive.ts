import { createInterface } from "node:readline";
import { causesOf } from "../src/archive/admit.js";
import { archiveExtend, archiveHold } from "../src/archive/change.js";
import { archiveCheck } from "../src/archive/check.js";
import { archiveGet } from "../src/archive/get.js";
import { archiveList, type ArchiveEntry } from "../src/archive/list.js";
import { describeLock } from "../src/archive/lock.js";
import { archivePut, type Confirm, type PutResult } from "../src/archive/put.js";
import { locationOf } from "../src/archive/store.js";
import { refusal, wrongCall } from "../src/verify/core/errors.js";
import { exitStatusOf } from "../src/verify/core/report/report.js";
import { counted, inert, quote } from "../src/verify/core/values/text.js";
import { formatBytes, withProgress } from "../src/verify/node/progress.js";
import { advise, print, printJson } from "../src/verify/node/terminal.js";
import { group, subcommand } from "./command.js";
import { flag, json, keyId, list, required, text, trust } from "./options.js";

const positional = (describe: string) => ({ type: "string", describe, demandOption: true }) as const;
const STORE = positional("s3://BUCKET/PREFIX[?endpoint=URL&region=NAME&profile=NAME], or a folder");
const TARGET = positional("a store (s3://BUCKET/PREFIX, or a folder), or a receipt");
const NAME = { type: "string", describe: "the bundle's name in the store, or its id" } as const;

const endpoint = text("the S3 server (default: AWS_ENDPOINT_URL, else AWS)");
const anchors = list("a file of anchors to verify against");
const replica = list("another store, for a second copy");
const yes = { ...flag("do not ask before a lock that cannot be undone"), alias: "y" } as const;
const recording = {
  replica,
  endpoint,
  receipt: text("write the receipt to this file too"),
  key: text("sign the receipt with this key"),
  "key-id": keyId,
  json: flag("print the receipt as JSON"),
};

function confirming(yes: boolean | undefined): Confirm {
  return async ({ lock, reason, locations }) => {
    const final = lock.mode === "COMPLIANCE";
    // A progress bar may be on the line.
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
    advise(`Setting a ${describeLock(lock)} (${reason}) on`, ...locations.map((location) => `  ${location}`));
    if (final) advise("Until then nobody can delete it or shorten the lock, not even the account's owner.");
    if (yes || !final || !process.stdin.isTTY) return;
    process.stderr.write("Go on? [y/N] ");
    const lines = createInterface({ input: process.stdin });
    const answer = await lines[Symbol.asyncIterator]().next();
    lines.close();
    if (answer.done || !/^y(es)?$/i.test(answer.value.trim())) throw refusal("stopped, and nothing was locked");
  };
}

function showReceipt(did: string, result: PutResult, args: { json?: boolean; receipt?: string }): void {
  const { receipt, changed, warnings } = result;
  advise(...warnings.map((warning) => `warning: ${warning}`));
  if (args.json) return printJson(receipt);
  print(`${changed ? did : "Nothing to do: already so in the archive:"} ${receipt.bundle.id}`);
  for (const { store, object, lock, enforced, protection } of receipt.copies) {
    print(`  ${locationOf({ address: store }, object.name)}  ${formatBytes(object.size)}`);
    if (object.version !== null) print(`    version ${object.version}`);
    print(enforced ? `    read back: ${describeLock(lock)}` : `    ${describeLock(lock)}`);
    if (!enforced) print(`    ${protection}`);
  }
  const signed = receipt.signer ? `signed by ${receipt.signer.key_id}` : "unsigned";
  print(`Receipt (${signed}): ${args.receipt === undefined ? "" : `${args.receipt}, and `}beside each copy`);
}

function parseClass(pair: string): [string, string] {
  const at = pair.lastIndexOf("=");
  if (at < 1) throw wrongCall(`${quote(pair)} is not NAME=LENGTH`, { hint: "Give one as in --class regulated=10y." });
  return [pair.slice(0, at), pair.slice(at + 1)];
}

const put = subcommand({
  usage: "put <bundle> <store>",
  describe: "verify a bundle, store it under a lock, read the lock back and write a receipt",
  examples: [
    "evseal archive put 2026-09.tar s3://evidence/northwind --trust trust.json --key seal.key --receipt 2026-09.json",
    "evseal archive put 2026-09.tar ./archive --trust trust.json",
  ],
  options: (parser) =>
    parser
      .positional("bundle", positional("the .tar or .tar.gz file"))
      .positional("store", STORE)
      .options({
        trust: { ...trust, demandOption: true },
        anchors,
        name: text("its name in the store (default: the file's)"),
        "retain-until": text("keep it at least until this date, such as 2033-10-02"),
        class: list("the length of a retention class, as NAME=10y"),
        mode: {
          ...text("GOVERNANCE can be lifted by a privileged user; COMPLIANCE by nobody"),
          choices: ["COMPLIANCE", "GOVERNANCE"],
          default: "COMPLIANCE",
          coerce: (mode: string) => String(mode).toUpperCase() as "COMPLIANCE" | "GOVERNANCE",
        },
        "allow-failed": flag("archive a bundle whose verdict is failed"),
        "allow-openings": flag("archive a bundle that carries openings"),
        yes,
        ...recording,
      }),
  async run(args) {
    const classes = Object.fromEntries((args.class ?? []).map(parseClass));
    const options = { ...args, classes, replicas: args.replica, confirm: confirming(args.yes) };
    const result = await withProgress((onProgress) => archivePut(args.bundle, args.store, { ...options, onProgress }));
    showReceipt("Archived", result, args);
  },
});

const check = subcommand({
  usage: "check <target>",
  describe: "test that each archived version is still there and still locked",
  examples: [
    "evseal archive check s3://evidence/northwind --json",
    "evseal archive check 2026-09.json --deep --trust trust.json",
  ],
  options: (parser) =>
    parser.positional("target", TARGET).options({
      deep: flag("also download and verify each bundle"),
      trust,
      anchors,
      "require-signed": flag("a receipt that no trusted key signed is a fault"),
      "min-days": { ...text("a lock with fewer days left is a fault (default: a warning under 30)"), type: "number" },
      endpoint,
      json,
    }),
  async run(args) {
    const report = await withProgress((onProgress) => archiveCheck(args.target, { ...args, onProgress }));
    const { ok, bundles, findings, deep } = report;
    const faults = findings.filter(({ severity }) => severity === "fault").length;
    const copies = `${counted(bundles.length, "copy", "copies")} checked${deep ? " in depth" : ""}`;
    const summary = `${copies}, ${counted(faults, "fault")}, ${counted(findings.length - faults, "warning")}`;
    const lines = findings.flatMap(({ severity, code, location, message }) => [
      `${severity} ${code}: ${location}`,
      `  ${message}`,
    ]);
    if (args.json) printJson(report);
    else print(`${ok ? "OK" : "FAULT"}: ${summary}`, ...lines);
    return ok ? 0 : 1;
  },
});

const get = subcommand({
  usage: "get <target> [name]",
  describe: "fetch the version that was archived, and verify it",
  examples: [
    "evseal archive get s3://evidence/northwind 2026-09.tar --trust trust.json",
    "evseal archive get 2026-09.json --trust trust.json -o restored.tar",
  ],
  options: (parser) =>
    parser
      .positional("target", TARGET)
      .positional("name", NAME)
      .options({
        output: { ...text("the file to write (default: the bundle's name)"), alias: "o" },
        trust,
        anchors,
        replica,
        endpoint,
      }),
  async run(args) {
    const { file, location, version, report, warnings } = await withProgress((onProgress) =>
      archiveGet(args.target, { ...args, replicas: args.replica, onProgress }),
    );
    advise(...warnings.map((warning) => `warning: ${warning}`));
    print(
      `Wrote ${file}, which has the digest in its receipt`,
      `  from ${location}${version === null ? "" : `, version ${version}`}`,
      `  verdict: ${report.verdict}${report.verdict === "valid" ? "" : ` (${causesOf(report)})`}`,
      `  controls: ${report.controls}`,
    );
    if (args.trust === undefined) advise("No key is trusted without --trust FILE.");
    return exitStatusOf(report);
  },
});

function rowOf({ name, tenant, period, size, lock }: ArchiveEntry): string[] {
  const short = (time: string): string => time.replace("T00:00:00Z", "");
  const mode = !lock ? "MISSING" : lock.mode === "NONE" ? "not enforced" : lock.mode;
  const [until, hold] = [short(lock?.retain_until ?? "-"), lock?.legal_hold ? "on" : "off"];
  return [name, tenant, `${short(period.from)}..${short(period.to)}`, formatBytes(size), mode, until, hold].map(inert);
}

const listBundles = subcommand({
  usage: "list <store>",
  describe: "each bundle's tenant, period, lock and hold",
  examples: ["evseal archive list s3://evidence/northwind"],
  options: (parser) => parser.positional("store", STORE).options({ endpoint, json }),
  async run(args) {
    const bundles = await archiveList(args.store, args);
    if (args.json) return printJson({ report: "evseal-archive-list/1", bundles });
    if (bundles.length === 0) return print("Nothing is archived here.");
    const rows = [["NAME", "TENANT", "PERIOD", "SIZE", "LOCK", "UNTIL", "HOLD"], ...bundles.map(rowOf)];
    const widths = rows[0]!.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]!.length), 0));
    for (const row of rows)
      print(
        row
          .map((cell, column) => cell.padEnd(widths[column]!))
          .join("  ")
          .trimEnd(),
      );
  },
});

const hold = subcommand({
  usage: "hold <state> <target> [name]",
  describe: "set or release a legal hold",
  examples: ["evseal archive hold on s3://evidence/northwind 2026-09.tar", "evseal archive hold off 2026-09.json"],
  options: (parser) =>
    parser
      .positional("state", {
        choices: ["on", "off"],
        demandOption: true,
        coerce: (state) => String(state).toLowerCase(),
      })
      .positional("target", TARGET)
      .positional("name", NAME)
      .options(recording),
  async run(args) {
    const result = await archiveHold(args.target, args.state === "on", { ...args, replicas: args.replica });
    showReceipt(`Legal hold ${args.state} for`, result, args);
  },
});

const extend = subcommand({
  usage: "extend <target> [name]",
  describe: "keep a bundle longer",
  examples: ["evseal archive extend s3://evidence/northwind 2026-09.tar --retain-until 2036-10-02"],
  options: (parser) =>
    parser
      .positional("target", TARGET)
      .positional("name", NAME)
      .options({ "retain-until": required("the new date, which may not be earlier"), yes, ...recording }),
  async run(args) {
    const options = { ...args, replicas: args.replica, confirm: confirming(args.yes) };
    showReceipt("Extended", await archiveExtend(args.target, args.retainUntil, options), args);
  },
});

export default group(
  "archive",
  "put bundles in WORM storage, and prove that the lock took",
  "evseal archive put 2026-09.tar s3://evidence/northwind --trust trust.json --receipt 2026-09.json",
  [put, check, get, listBundles, hold, extend],
);
