import { checkFile } from "../core/record/file.js";
import type { Job } from "../core/record/job.js";
import { loadCrypto } from "./crypto.js";
import { serve } from "./pool.js";

const crypto = await loadCrypto();
serve(
  (job: Job) => checkFile(crypto, job),
  ({ lines, seen }) => [lines.numbers.buffer, ...seen.slice(0, 1).map(({ bytes }) => bytes.buffer as ArrayBuffer)],
);
