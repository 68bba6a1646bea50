import { Pool } from "../verify/node/pool.js";
import type { Admitted, Batch } from "./read/admit.js";
import { breathe } from "./read/sources.js";
import { perform, type Measured, type Shared, type Task } from "./tasks.js";

/** Below this much input, starting threads costs more than they save. */
const SMALL_INPUT = 4 * 1024 * 1024;

/** Runs tasks on worker threads, or on this one. */
export class Threads {
  private readonly pool?: Pool<Task, Admitted | Measured>;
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
      this.pool = new Pool(import.meta.resolve("#build-worker"), count, options);
    this.window = this.pool ? count * 3 : 1;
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
    if (this.pool) return this.pool.run(task, transfer);
    await breathe();
    return perform(task, this.shared);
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
  }
  for (const result of running) yield await result;
}
