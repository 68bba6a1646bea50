const PAGE_BITS = 14;
const PAGE_MASK = 2 ** PAGE_BITS - 1;

/** One number for each row, zero until it is set. A page of rows that are all zero takes no memory. */
export class Column<Value extends number | bigint = number> {
  private readonly pages: (Record<number, Value> | undefined)[] = [];
  private readonly zero: Value;

  constructor(private readonly Page: new (length: number) => Record<number, Value>) {
    this.zero = new Page(1)[0]!;
  }

  get(row: number): Value {
    return this.pages[row >>> PAGE_BITS]?.[row & PAGE_MASK] ?? this.zero;
  }

  clear(): void {
    this.pages.length = 0;
  }

  set(row: number, value: Value): void {
    if (value === this.get(row)) return;
    (this.pages[row >>> PAGE_BITS] ??= new this.Page(PAGE_MASK + 1))[row & PAGE_MASK] = value;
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
