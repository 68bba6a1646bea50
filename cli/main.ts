#!/usr/bin/env node
import { wrongCall } from "../src/verify/core/errors.js";
import { VERSION } from "../src/verify/core/generated/version.js";
import { quote } from "../src/verify/core/values/text.js";
import { print, runCommand } from "../src/verify/node/terminal.js";
import type { Command } from "./command.js";

/** Each command is the file of its name, loaded only when it is run. */
const GROUPS: Record<string, Record<string, string>> = {
  "Try it": { demo: "sign, seal and verify a month of made-up events, then catch a tampered copy" },
  Keys: {
    keygen: "make a signing key",
    trust: "keep a trust file: keys, roles, timestamp roots and ledgers",
  },
  Produce: {
    sign: "validate, number, link and sign events",
    import: "turn traces, decision logs, spreadsheets and logs into records",
    ledger: "keep a public, append-only ledger of anchors",
    unseal: "open concealed values, and sign a record of who did and why",
    erase: "destroy the openings of concealed values",
  },
  Export: {
    init: "make an empty workspace",
    build: "seal a workspace into a bundle",
    attest: "add a timestamp or a countersignature to a bundle",
    handover: "write a folder with all that an auditor needs",
    archive: "put bundles in WORM storage, and prove that the lock took",
  },
  Audit: {
    verify: "check a bundle, a series, a proof or bare records, offline",
    "verifier-page": "write the verifier that runs in a browser",
    inspect: "a bundle's manifest at a glance",
    show: "one action's story, or one record",
    extract: "write a bundle's verified files to a folder",
    prove: "prove chosen records under the original seal",
    sample: "draw a repeatable sample",
    reconcile: "compare a bundle with a source system's own list",
  },
};

const HELP = [
  "Usage: evseal COMMAND [options]",
  ...Object.entries(GROUPS).flatMap(([group, commands]) => [
    "",
    `${group}:`,
    ...Object.entries(commands).map(([name, does]) => `  ${name.padEnd(15)}${does}`),
  ]),
  "",
  "`evseal COMMAND --help` gives its options and an example.",
];

async function main([name, ...args]: string[]): Promise<number> {
  if (name === "help" && args.length > 0) return main([...args, "--help"]);
  if (name === undefined || ["help", "--help", "-h", "--version"].includes(name)) {
    print(...(name === "--version" ? [VERSION] : HELP));
    return name === undefined ? 2 : 0;
  }
  const names = Object.values(GROUPS).flatMap(Object.keys);
  if (!names.includes(name)) {
    const { closest } = await import("fastest-levenshtein");
    const hint = `Did you mean ${closest(name, names)}? \`evseal --help\` lists the commands.`;
    throw wrongCall(`${quote(name)} is not a command`, { hint });
  }
  const command = (await import(`./${name}.js`)) as { default: Command };
  return command.default(args);
}

// The AWS SDK's notice about its future Node versions is for those who build evseal, and would spoil its output.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

await runCommand("evseal", () => main(process.argv.slice(2)));
