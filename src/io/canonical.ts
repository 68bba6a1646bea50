import canonicalize from "canonicalize";

/** The RFC 8785 form of whatever evseal signs or seals. The verifier recomputes it with code of its own. */
export function canonical(value: unknown): string {
  return canonicalize(value)!;
}
