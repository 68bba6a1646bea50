// A gigabyte of OTLP lines as a collector writes them: batches of spans, with traces that run on into the next line.
import { appendFileSync } from "node:fs";
import { digest } from "../test/support/events.js";
import { evseal, heading, inFolder, row } from "./measure.js";
import { emptyWorkspace } from "./workload.js";

const [BYTES, SPANS_A_TRACE, SPANS_A_LINE] = [1e9, 6, 100];
const attributes = (object) => Object.entries(object).map(([key, stringValue]) => ({ key, value: { stringValue } }));

function span(n) {
  const root = n - (n % SPANS_A_TRACE);
  const [start, id] = [
    1_788_220_800_000_000_000n + BigInt(n) * 1_000_003n,
    (of) => (of + 1).toString(16).padStart(16, "0"),
  ];
  return {
    traceId: digest(String(root)).slice(7, 39),
    spanId: id(n),
    ...(n !== root && { parentSpanId: id(root) }),
    name: "chat example-model",
    kind: 3,
    startTimeUnixNano: String(start),
    endTimeUnixNano: String(start + 900_000n),
    attributes: attributes({
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": "example-model",
      "gen_ai.tool.name": "payments.refund",
      "gen_ai.prompt": `May order ${n} be refunded? The customer says that the delivery was damaged, and sent a photograph.`,
      "audit.execution_id": `exe_${root}`,
    }),
    status: { code: 1 },
  };
}

export function traces() {
  emptyWorkspace();
  for (let n = 0, size = 0; size < BYTES;) {
    const scopeSpans = [{ scope: { name: "agent" }, spans: Array.from({ length: SPANS_A_LINE }, () => span(n++)) }];
    const line = `${JSON.stringify({ resourceSpans: [{ resource: { attributes: attributes({ "service.name": "refunds" }) }, scopeSpans }] })}\n`;
    appendFileSync(inFolder("traces.jsonl"), line);
    size += line.length;
  }
  heading("Importing, one round");
  row("`import otlp`, 1 GB in traces of 6 spans", evseal("import otlp traces.jsonl -o workspace"));
}
