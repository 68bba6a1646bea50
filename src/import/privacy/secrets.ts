// Secrets inside text, found by their look. What has no look and no telling name is not found.

export const REMOVED = "[secret removed]";

/** Where a pattern has a group, that is the secret's label, which stays. */
const PATTERNS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/,
  /(authorization\\?["']?\s{0,3}[:=]\s{0,3}\\?["']?(?:\w+ )?)[\w.~+/=-]{6,}/,
  /(\bbearer )(?![a-z]{1,14}(?![\w~+/=-]))[\w.~+/=-]{6,}/,
  /(:\/\/[^\s/:@]{0,200}:)[^\s/@]{1,200}(?=@)/,
  /((?:password|passwd|passphrase|(?<!\d:)secret|token|cookie|(?:api|access|private|secret)[_-]?key|[?&](?:sig|key)|-signature)\\?["']?\s{0,3}[:=]\s{0,3}|--(?:password|token|secret|api-key) )(?:\\?"[^"\n]*"|'[^'\n]*'|[^\s&"',;]+)/,
  /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
  /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|hvs\.)[\w-]{16,}/,
];
const SECRET = new RegExp(PATTERNS.map(({ source }) => source).join("|"), "gi");
const LABELS = 4;

/** `found` is called for each. */
export function withoutSecrets(text: string, found: () => void): string {
  return text.replace(SECRET, (_secret, ...labels: (string | undefined)[]) => {
    found();
    return labels.slice(0, LABELS).join("") + REMOVED;
  });
}
