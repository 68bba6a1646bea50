import { workerData } from "node:worker_threads";
import { serve } from "../verify/node/pool.js";
import { perform, type Shared, type Task } from "./tasks.js";

serve(
  (task: Task) => perform(task, workerData as Shared),
  (result) => ("bytes" in result ? [result.bytes.buffer, result.references.buffer] : []),
);
