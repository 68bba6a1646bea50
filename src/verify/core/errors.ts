/** Where in a user's input something is wrong. */
export interface Place {
  file?: string;
  line?: number;
}

/** A fault in what the user gave, worded for the user. Anything else that is thrown is a bug. */
export class EvsealError extends Error {
  override readonly name: string = "EvsealError";
  readonly file?: string;
  readonly line?: number;
  /** What to do next. It may span lines, to hold a declaration to paste. */
  readonly hint?: string;

  constructor(
    /** 1: the input was refused. 2: a wrong call, a file that cannot be opened, a refused trust or anchor file. */
    readonly exitStatus: 1 | 2,
    problem: string,
    { file, line, hint }: Place & { hint?: string } = {},
  ) {
    super(file === undefined ? problem : `${placeText({ file, line })}: ${problem}`);
    this.file = file;
    this.line = line;
    this.hint = hint;
  }
}

export function placeText({ file = "", line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

/** Input that was read and cannot be accepted. */
export function refusal(problem: string, details?: Place & { hint?: string }): EvsealError {
  return new EvsealError(1, problem, details);
}

/** A call that cannot be carried out as it was made. */
export function wrongCall(problem: string, details?: Place & { hint?: string }): EvsealError {
  return new EvsealError(2, problem, details);
}
