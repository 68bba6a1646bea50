// The public API of evseal-verify, which evseal repeats. Whatever is exported here is kept for good.
export { EvsealError } from "./core/errors.js";
export type { Anchor, Opening, TrustFile } from "./core/format.js";
export type { Code } from "./core/report/codes.js";
export type { Finding, Report } from "./core/report/report.js";
export { verify, type VerifyOptions } from "./node/verify.js";
