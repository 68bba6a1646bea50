// The public API. Whatever is exported here is kept for good.
export { build, dryRun, type BuildResult, type DryRunResult, type SealOptions } from "./bundle/build.js";
export { init } from "./bundle/init.js";
export type { BuildOptions } from "./bundle/options.js";
export { importAgentRuns, type AgentRunOptions } from "./import/agent-run.js";
export { importCsv, type CsvOptions, type CsvReport } from "./import/csv.js";
export { draftEventMap, importEvents, type EventsOptions } from "./import/events.js";
export type { ImportOptions, ImportReport } from "./import/frame/run.js";
export { importLog, type LogOptions } from "./import/log.js";
export { importOpa, type OpaOptions } from "./import/opa.js";
export { importOtlp } from "./import/otlp.js";
export { digestOf, type Action } from "./record/action.js";
export { openRecorder, type Recorder, type RecorderOptions, type Tool } from "./record/recorder.js";
export { sign, type SignOptions, type SignResult } from "./record/sign.js";
export type { Acknowledgement } from "./record/writer.js";
export { erase, type EraseOptions, type EraseResult } from "./vault/erase.js";
export { unseal, type UnsealOptions, type UnsealResult } from "./vault/unseal.js";
export type { Actor, Approval, AuditEvent, SignedEvent, ToolCall } from "./verify/core/format.js";
export * from "./verify/index.js";
