// What one verification starts from.
import type { Given } from "./given.js";
import type { Host } from "./host.js";
import { Openings } from "./merge/openings.js";
import type { Observer } from "./observer.js";
import { Hasher } from "./record/hasher.js";
import { Keyring } from "./trust/keyring.js";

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
