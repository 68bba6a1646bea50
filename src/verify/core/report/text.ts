// The report for a terminal: the two results, what was checked, what was declared missing, then each finding.
import { counted, grouped, inert, quote } from "../values/text.js";
import { CHECKS, CODES, type Check } from "./codes.js";
import type { Report } from "./report.js";
import * as words from "./words.js";

const WIDTH = 100;
const [SHOWN_FINDINGS, SHOWN_NOTES, SHOWN_ROWS] = [5, 2, 20];

/** Breaks `text` after `lead`, and indents what runs on, so that no text from evidence begins a line. */
export function wrapped(lead: string, text: string): string[] {
  const lines = [inert(lead)];
  const indent = " ".repeat(lead.length);
  for (const [index, word] of inert(text).split(/\s+/).entries()) {
    if (index > 0 && lines.at(-1)!.length + word.length >= WIDTH) lines.push(indent + word);
    else lines[lines.length - 1] += index > 0 ? ` ${word}` : word;
  }
  return lines;
}

export const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ["", title, ...lines] : []);
export const field = (name: string, value: string | undefined): string[] =>
  value ? wrapped(`  ${name.padEnd(15)} `, value) : [];

function rows<Item>(items: readonly Item[], row: (item: Item) => string[]): string[] {
  const more =
    items.length > SHOWN_ROWS ? [`  and ${grouped(items.length - SHOWN_ROWS)} more: --json and --html list them`] : [];
  return [...items.slice(0, SHOWN_ROWS).flatMap(row), ...more];
}

/** Each string is one line. */
export function textReport(report: Report): string[] {
  return [
    words.headline(report),
    "",
    ...wrapped("Evidence  ", words.verdictSentence(report)),
    ...wrapped("Controls  ", words.controlsSentence(report)),
    ...section("What this is", identityLines(report)),
    ...section("The series", seriesLines(report.bundles ?? [])),
    ...section("What was checked", checkLines(report)),
    ...section(
      "Keys (confirm each fingerprint with its owner)",
      rows(report.keys, (key) => [
        ...wrapped("  ", `${quote(key.key_id)} ${words.keyWords(key)}`),
        `    ${key.fingerprint}`,
      ]),
    ),
    ...section(
      "Chains of events",
      rows(report.chains, (chain) => wrapped("  - ", `${quote(chain.chain)}: ${words.chainWords(chain)}`)),
    ),
    ...section(
      "Outside witnesses",
      rows(report.witnesses, (witness) => wrapped("  - ", words.witnessWords(witness))),
    ),
    ...section("What the exporter declares missing or redacted", declarationLines(report)),
    ...findingLines(report),
    ...section(
      "A valid result does not prove",
      report.verdict === "valid" ? words.NOT_PROVED.flatMap((limit) => wrapped("  - ", limit)) : [],
    ),
  ];
}

function identityLines(report: Report): string[] {
  const { bundle, subject, checks } = report;
  return [
    ...field(subject === "series" ? "Last bundle id" : "Bundle id", bundle?.id),
    ...field("Tenant", bundle?.tenant),
    ...field("Period", bundle?.period && words.periodWords(bundle.period)),
    ...field("Export", bundle && `${bundle.export_id}, sealed ${words.timeWords(bundle.created_at)} UTC`),
    ...field("Holds", checks.records === "not_performed" ? undefined : words.contentsWords(report)),
    ...field("Verified by", `${report.verifier.name} ${report.verifier.version}`),
  ];
}

function seriesLines(bundles: readonly Report[]): string[] {
  return words.layOutSeries(bundles).flatMap((row) => {
    if ("hole" in row) return field("NO BUNDLE", words.periodWords(row.hole));
    const { bundle, source, counts, verdict } = row;
    const facts = [
      bundle?.period && words.periodWords(bundle.period),
      !bundle?.superseded_by && counted(counts.events, "event"),
      source,
    ];
    return field(
      bundle?.superseded_by && verdict === "valid" ? "superseded" : words.RESULT_WORDS[verdict],
      facts.filter(Boolean).join(", "),
    );
  });
}

function checkLines({ checks }: Report): string[] {
  return (Object.keys(CHECKS) as Check[]).flatMap((check) => field(words.RESULT_WORDS[checks[check]], CHECKS[check]));
}

function declarationLines({ omissions, redactions, checks }: Report): string[] {
  const confirmed = checks.declarations === "valid";
  return rows([...omissions, ...redactions], (declaration) => {
    const { claim, recomputed } = words.declarationWords(declaration);
    const standing = !recomputed ? "the exporter's word alone" : confirmed ? "recomputed" : "not confirmed";
    return [
      ...wrapped("  - ", `${declaration.id}: ${claim} (${standing})`),
      ...wrapped("    Reason given: ", words.reasonWords(declaration)),
    ];
  });
}

export function findingLines(report: Report): string[] {
  const sources = new Map(report.bundles?.map(({ bundle, source }) => [bundle?.id, source]));
  return words.groupFindings(report).flatMap(({ title, codes }) =>
    section(
      title,
      codes.flatMap(({ code, total, findings }) => {
        const shown = findings.slice(0, findings[0]!.severity === "note" ? SHOWN_NOTES : SHOWN_FINDINGS);
        const places = shown.flatMap((finding) => {
          const place = [finding.bundle && sources.get(finding.bundle), words.placeWords(finding)]
            .filter(Boolean)
            .join(", ");
          return wrapped("    - ", place ? `${place}: ${finding.message}` : finding.message);
        });
        return [
          ...wrapped("  ", `${CODES[code].says} [${code}]`),
          ...places,
          ...(total > shown.length ? [`    - and ${grouped(total - shown.length)} more`] : []),
          ...wrapped("    What to do: ", CODES[code].action),
        ];
      }),
    ),
  );
}
