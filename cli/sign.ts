import { sign, type SignResult } from "../src/record/sign.js";
import { counted, grouped, quote } from "../src/verify/core/values/text.js";
import { withProgress } from "../src/verify/node/progress.js";
import { advise, print } from "../src/verify/node/terminal.js";
import { command } from "./command.js";
import { jobs, keyId, list, output, required, text } from "./options.js";

function summary({ events, records, skipped, head }: SignResult, out: string): string[] {
  const signed = [events > 0 && counted(events, "event"), records > 0 && counted(records, "supporting record")];
  const lines = [
    events + records > 0 ? `Signed ${signed.filter(Boolean).join(" and ")} into ${out}.` : "Nothing new to sign.",
  ];
  if (skipped > 0) lines.push(`Skipped ${counted(skipped, "record")} already signed.`);
  if (head) lines.push(`The chain ${quote(head.chain)} ends at number ${grouped(head.sequence)}, ${head.record_hash}.`);
  return lines;
}

export default command({
  usage: "sign <files..>",
  describe: "Validate, number, link and sign events, and append them to a file that holds one chain.",
  examples: [
    "evseal sign today.jsonl --key record.pem -o workspace/events/agent-1.jsonl --chain agent-1 --anchors anchors.jsonl",
  ],
  options: (parser) =>
    parser
      .positional("files", {
        type: "string",
        array: true,
        demandOption: true,
        describe: "unsigned events or records: JSONL or JSON, gzipped or not",
      })
      .options({
        key: required("the record key: a PEM file, or env:NAME"),
        "key-id": keyId,
        out: output("the JSONL file to append to"),
        chain: text("the chain's id, one for each writer (default: the file's, else `default`)"),
        anchors: text("append the chain's new head to this file"),
        ledger: text("append each event's anchor to the ledger in this folder"),
        conceal: list("conceal the field at this JSON Pointer; * is any one key or index"),
        "openings-out": text("append the openings of concealed values to this file"),
        recipient: list("encrypt the openings to this age recipient, which makes their file a vault"),
        jobs,
      }),
  async run({ files, recipient, key, keyId, out, chain, anchors, ledger, conceal, openingsOut, jobs }) {
    const onWarning = (message: string): void => advise(`warning: ${message}`);
    const options = { key, keyId, out, chain, anchors, ledger, conceal, openingsOut, recipients: recipient, onWarning };
    print(...summary(await withProgress((onProgress) => sign(files, { ...options, jobs, onProgress })), out));
  },
});
