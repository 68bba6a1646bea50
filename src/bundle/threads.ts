import { setImmediate } from "node:timers/promises";
import { Pool } from "../verify/node/pool.js";
import type { Admitted, Batch } from "./read/admit.js";
import { perform, type Measured, type Shared, type Task } from "./tasks.js";

/** Below this much input, starting threads costs more than they save. */
const SMALL_INPUT = 4 * 1024 * 1024;

/** So many tasks wait at a worker, to keep it busy while this thread does one itself. */
const QUEUED = 3;

/** Runs tasks on worker threads, and on this one whenever they all have enough to do. */
export class Threads {
  private readonly pool?: Pool<Task, Admitted | Measured>;
  private room: number;
  /** How many tasks to have under way. */
  readonly window: number;

  constructor(
    private readonly shared: Shared,
    count: number,
    inputSize: number,
  ) {
    // Nothing that a task makes outlives it, so a small nursery saves memory and costs no time.
    const options = { workerData: shared, resourceLimits: { maxYoungGenerationSizeMb: 12 } };
    if (count > 1 && inputSize > SMALL_INPUT)
      this.pool = new Pool(import.meta.resolve("#build-worker"), count - 1, options);
    this.room = this.pool ? (count - 1) * QUEUED : 0;
    this.window = this.room * 2 + 1;
  }

  admit(batch: Batch): Promise<Admitted> {
    return this.run(batch, batch.bytes.buffer) as Promise<Admitted>;
  }

  measure(ranges: Float64Array): Promise<Measured> {
    return this.run(ranges) as Promise<Measured>;
  }

  async close(): Promise<void> {
    await this.pool?.close();
  }

  private async run(task: Task, ...transfer: ArrayBuffer[]): Promise<Admitted | Measured> {
    if (this.room === 0) return perform(task, this.shared);
    this.room--;
    return this.pool!.run(task, transfer).finally(() => this.room++);
  }
}

/** The results of `start` on each item, in order, with at most `window` under way. */
export async function* inOrder<Item, Result>(
  items: AsyncIterable<Item> | Iterable<Item>,
  start: (item: Item) => Promise<Result>,
  window: number,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = [];
  for await (const item of items) {
    const result = start(item);
    // Its turn to be awaited may come late, or never.
    result.catch(() => undefined);
    if (running.push(result) >= window) yield await running.shift()!;
    // Lets workers' answers in, and Ctrl-C.
    await setImmediate();
  }
  for (const result of running) yield await result;
}
