/** How many objects are asked about at once. */
export const REQUESTS = 8;

/** Maps `items`, `width` at a time. After a failure it starts no more, and waits for those under way. */
export async function eachAtOnce<Item, Result>(
  items: readonly Item[],
  width: number,
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const [results, errors, queue] = [[] as Result[], [] as unknown[], items.entries()];
  async function worker(): Promise<void> {
    for (const [index, item] of queue) {
      if (errors.length > 0) return;
      results[index] = await work(item, index);
    }
  }
  await Promise.all(Array.from({ length: width }, () => worker().catch((error: unknown) => errors.push(error))));
  if (errors.length > 0) throw errors[0];
  return results;
}
