// With much memory about, V8 lets a heap grow fourfold between collections. The commands hold that back; the library
// leaves such a process-wide choice to its caller.
import { setFlagsFromString } from "node:v8";

/** Costs a small heap up to a tenth of its speed. It must be asked for before the heap is large. */
export function collectSooner(sooner: boolean): void {
  setFlagsFromString(`--heap-growing-percent=${sooner ? 40 : 0}`);
}
