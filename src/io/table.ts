import { nameOf } from "../verify/node/files.js";
import { readTable, type Table, type TableOptions } from "../verify/table/read.js";
import { readInput } from "./input.js";

/** The table in a file or on standard input, gzipped or not. */
export function openTable(path: string, options?: TableOptions): Promise<Table> {
  return readTable(readInput(path), nameOf(path), options);
}
