// What one verification starts from.
import type { Anchor, Opening, TrustFile } from "./format.js";
import type { Host } from "./host.js";
import { Openings } from "./merge/openings.js";
import type { Observer } from "./observer.js";
import { Hasher } from "./record/hasher.js";
import { Keyring } from "./trust/keyring.js";
import type { Period } from "./values/period.js";
import type { Attestation } from "./witness/attestations.js";

/** What the verifying person brings. None of it comes from the evidence. */
export interface Given {
  trust: TrustFile;
  anchors: readonly Anchor[];
  openings: readonly Opening[];
  attestations: readonly Attestation[];
  expect: { tenant?: string; period?: Period; id?: string };
  series: boolean;
}

export interface Run {
  host: Host;
  given: Given;
  observer: Observer;
  keyring: Keyring;
  hasher: Hasher;
  /** The verifying person's. */
  openings: Openings;
  progress: { done: number; total: number | undefined };
}

export function startRun(host: Host, given: Given, observer: Observer): Run {
  return {
    host,
    given,
    observer,
    keyring: new Keyring(given.trust),
    hasher: new Hasher(host.crypto),
    openings: Openings.of(host.crypto, given.openings),
    progress: { done: 0, total: undefined },
  };
}

export function advance({ progress, observer }: Run, bytes: number): void {
  observer.progress?.((progress.done += bytes), progress.total);
}
