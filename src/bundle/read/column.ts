const PAGE_BITS = 16;
const PAGE_MASK = 2 ** PAGE_BITS - 1;

type Page<Value> = Record<number, Value> & { buffer: ArrayBuffer };

interface PageType<Value> {
  new (buffer: ArrayBuffer, offset: number, length: number): Page<Value>;
  BYTES_PER_ELEMENT: number;
}

/** One number for each row, zero until it is set. A page of rows that are all zero takes no memory. */
export class Column<Value extends number | bigint = number> {
  private readonly pages: (Page<Value> | undefined)[] = [];
  private readonly zero: Value;

  constructor(private readonly type: PageType<Value>) {
    this.zero = new type(new ArrayBuffer(8), 0, 1)[0]!;
  }

  get(row: number): Value {
    return this.pages[row >>> PAGE_BITS]?.[row & PAGE_MASK] ?? this.zero;
  }

  clear(): void {
    for (const page of this.pages.splice(0)) page?.buffer.resize(0);
  }

  set(row: number, value: Value): void {
    if (value === this.get(row)) return;
    (this.pages[row >>> PAGE_BITS] ??= this.newPage())[row & PAGE_MASK] = value;
  }

  /** Resizable, so that `clear` gives it back to the system at once. A plain one stays with the process. */
  private newPage(): Page<Value> {
    const size = (PAGE_MASK + 1) * this.type.BYTES_PER_ELEMENT;
    return new this.type(new ArrayBuffer(size, { maxByteLength: size }), 0, PAGE_MASK + 1);
  }
}

/** Numbers the few distinct values of a column, from 1. */
export class Names {
  private readonly numbers = new Map<string, number>();
  private readonly names: string[] = [];

  numberOf(name: string | undefined): number {
    if (name === undefined) return 0;
    let number = this.numbers.get(name);
    if (number === undefined) this.numbers.set(name, (number = this.names.push(name)));
    return number;
  }

  nameOf(number: number): string {
    return this.names[number - 1]!;
  }
}
