// The fields that hold one of the format's words, and the everyday words that plainly mean the same.
import type { MapKind } from "./shape.js";

/** By the format's word. Under `""` are the words that say that the field has no value. */
export type Vocabulary = Record<string, string>;

const APPROVED = "approved, approve, granted, accepted, yes, y, true, 1";
const REJECTED = "rejected, reject, denied, deny, declined, refused, not approved, no, n, false, 0";
const PENDING = "pending, requested, submitted, waiting, awaiting approval, pending approval, under review, in review";
const EXPIRED = "expired, timed out, timeout";
const ALLOWED = "allow, allowed, permit, permitted";
const BLOCKED = "block, blocked, deny, denied, forbidden";
const WARNED = "warn, warned, warning";
const ESCALATED = "require approval, requires approval, needs approval, approval required";
const RAN = {
  succeeded: "success, successful, ok",
  failed: "fail, failure, error",
  partial: "",
  unknown: `timeout, timed out, ${ALLOWED}, ${WARNED}, ${ESCALATED}`,
};
const NOT_RUN = `not started, not run, rejected, ${BLOCKED}`;

const APPROVAL_STATUS = { pending: PENDING, decided: `${APPROVED}, ${REJECTED}`, expired: EXPIRED };
const APPROVAL_DECISION = { approved: APPROVED, rejected: REJECTED, "": `${PENDING}, ${EXPIRED}, decided` };
const POLICY_DECISION = { allow: ALLOWED, warn: WARNED, require_approval: ESCALATED, block: BLOCKED };

const VOCABULARIES: Record<string, Vocabulary> = {
  "approval status": APPROVAL_STATUS,
  "approval decision": APPROVAL_DECISION,
  "policy decision": POLICY_DECISION,
  "receipt stage": { accepted: "queued, received", completed: "complete, done", state_observed: "observed" },
  "event approval.status": APPROVAL_STATUS,
  "event approval.decision": APPROVAL_DECISION,
  "event policy.decision": POLICY_DECISION,
  "event execution.status": { ...RAN, not_started: NOT_RUN },
  "event tool_calls.*.status": { ...RAN, "": NOT_RUN },
  "event event_type": {
    "agent.action.completed": Object.entries(RAN).flat().join(", "),
    "agent.action.denied": NOT_RUN,
  },
};

export const vocabularyOf = (kind: MapKind, field: string): Vocabulary | undefined =>
  VOCABULARIES[`${kind} ${field.replace(/\.\d\./, ".*.")}`];

export const wordsOf = (vocabulary: Vocabulary): string[] => Object.keys(vocabulary).filter(Boolean);

/** `Under_Review` and `under review` are one word. */
export const plain = (word: string): string =>
  word
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\p{L})\.$/u, "")
    .replace(/(?<=\p{L})[\s_-]+/gu, " ")
    .trim();

/** The format's word for an everyday one, `null` if it says that there is none, and undefined if it is not plain. */
export function plainMeaning(vocabulary: Vocabulary, typed: string): string | null | undefined {
  const word = plain(typed);
  const found = Object.entries(vocabulary).find(
    ([own, others]) => plain(own) === word || others.split(", ").includes(word),
  );
  return word === "" || !found ? undefined : found[0] || null;
}

/** Whether a word fits a pattern in which `*` stands for any characters. Only an empty pattern fits an empty word. */
export function matcherOf(pattern: string): (word: string) => boolean {
  const parts = plain(pattern).split("*");
  const [first, last] = [parts[0]!, parts.at(-1)!];
  if (parts.length === 1) return (word) => word === first;
  return (word) => {
    let at = first.length;
    for (const part of parts.slice(1, -1)) {
      at = word.indexOf(part, at);
      if (at === -1) return false;
      at += part.length;
    }
    return word !== "" && word.startsWith(first) && word.slice(at).endsWith(last);
  };
}
