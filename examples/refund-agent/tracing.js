// Writes spans as OTLP JSON lines, as the OpenTelemetry Collector's file exporter would.
import { appendFileSync } from "node:fs";
import { trace } from "@opentelemetry/api";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";

const toFile = {
  export(spans, done) {
    appendFileSync("traces.jsonl", `${Buffer.from(JsonTraceSerializer.serializeRequest(spans))}\n`);
    done({ code: 0 });
  },
  async shutdown() {},
};

new NodeTracerProvider({
  resource: resourceFromAttributes({ "service.name": "refund-agent" }),
  spanProcessors: [new SimpleSpanProcessor(toFile)],
}).register();

export const inSpan = (name, work) =>
  trace.getTracer("refund-agent").startActiveSpan(name, (span) => work().finally(() => span.end()));
