// Finds the concealed values of chosen records, in a workspace, an unpacked bundle or one file of records.
import { readdir, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { isOurs } from "../io/hidden.js";
import { readInput } from "../io/input.js";
import { overlap, parsePattern } from "../record/concealment.js";
import { refusal, wrongCall } from "../verify/core/errors.js";
import { FOLDERS, RECORD_KINDS, idOf, kindOf, type AnyRecord } from "../verify/core/format.js";
import { pieceValue } from "../verify/core/json/read.js";
import { isDesktopFile } from "../verify/core/seal/paths.js";
import { isMarker, MARKER_PREFIX } from "../verify/core/values/marker.js";
import { appendToken, isObject, parsePointer, valueAt } from "../verify/core/values/pointer.js";
import { quote } from "../verify/core/values/text.js";
import { errorCode, explain } from "../verify/node/files.js";
import { finishedPieces } from "./read.js";

export interface Hidden {
  /** As `KIND:ID`. */
  record: string;
  pointer: string;
  marker: string;
}

/** Every file below a folder, but for evseal's own and a desktop's. None if there is no such folder. */
export async function filesBelow(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch((error: unknown) => {
    if (errorCode(error) === "ENOENT") return [];
    throw explain(error);
  });
  const files: string[] = [];
  for (const name of names.map((name) => name.replaceAll(sep, "/")).sort()) {
    if (isOurs(`/${name}`) || isDesktopFile(name)) continue;
    if ((await stat(join(folder, name))).isFile()) files.push(join(folder, name));
  }
  return files;
}

export async function isFolder(path: string): Promise<boolean> {
  const stats = await stat(path).catch((error: unknown) => {
    throw explain(error, path);
  });
  return stats.isDirectory();
}

async function recordFiles(source: string): Promise<string[]> {
  if (!(await isFolder(source))) return [source];
  const files = await Promise.all(RECORD_KINDS.map((kind) => filesBelow(join(source, FOLDERS[kind]))));
  return files.flat().filter((file) => /\.(jsonl?|ndjson)(\.gz)?$/i.test(file));
}

function* markersOf(value: unknown, pointer: string): Generator<Omit<Hidden, "record">> {
  if (isMarker(value)) yield { pointer, marker: value as string };
  if (typeof value !== "object" || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    if (typeof inner === "object" || isMarker(inner)) yield* markersOf(inner, appendToken(pointer, key));
  }
}

/** The records that hold a marker. */
export async function* concealedRecords(
  source: string,
): AsyncGenerator<{ name: string; record: AnyRecord; hidden: Hidden[] }> {
  for (const file of await recordFiles(source)) {
    for await (const piece of finishedPieces(readInput(file))) {
      if (piece.bytes && !Buffer.from(piece.bytes).includes(MARKER_PREFIX)) continue;
      const value = pieceValue(piece, file);
      const record = valueAt(value, ["redacted", "record"]) ?? value;
      const kind = isObject(record) ? kindOf(record) : undefined;
      if (!kind) continue;
      const name = `${kind}:${idOf(kind, record as AnyRecord)}`;
      const hidden = [...markersOf(record, "")].map((found) => ({ record: name, ...found }));
      if (hidden.length > 0) yield { name, record: record as AnyRecord, hidden };
    }
  }
}

/** Records by name and fields by pointer, as `erase` and `unseal` take them. */
export class Choice {
  private readonly names: Set<string>;
  private readonly unseen: Set<string>;
  private readonly patterns;

  constructor(records: readonly string[], pointers: readonly string[] = []) {
    const wrong = records.find((name) => !RECORD_KINDS.some((kind) => name.startsWith(`${kind}:`)));
    if (wrong !== undefined) {
      const hint = `Name a record as KIND:ID, such as event:evt_7. The kinds are ${RECORD_KINDS.join(", ")}.`;
      throw wrongCall(`${quote(wrong)} does not name a record`, { hint });
    }
    [this.names, this.unseen] = [new Set(records), new Set(records)];
    this.patterns = pointers.map(parsePattern);
  }

  has(name: string): boolean {
    this.unseen.delete(name);
    return this.names.has(name);
  }

  /** Those at or below one of the pointers, or around it; with no pointers, all. */
  fieldsOf(hidden: Hidden[]): Hidden[] {
    if (this.patterns.length === 0) return hidden;
    return hidden.filter(({ pointer }) => this.patterns.some((pattern) => overlap(pattern, parsePointer(pointer)!)));
  }

  /** Once all records have been offered. */
  requireAll(source: string, chosen: readonly Hidden[]): void {
    const [missing] = this.unseen;
    if (missing !== undefined) {
      const hint = "Check the id. Only values that were concealed have openings.";
      throw refusal(`there is no record ${quote(missing)} with a concealed value`, { file: source, hint });
    }
    if (chosen.length === 0) {
      throw refusal("no concealed value matches", { file: source, hint: "Check the pointers and the values." });
    }
  }
}
