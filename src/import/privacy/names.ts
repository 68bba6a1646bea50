// What a field's name says of its value.

export interface Traits {
  /** `text`: only where the value is text, since `time_to_first_token` is a number and `credentials` holds more. */
  secret?: "any" | "text";
  /** A prompt, an argument, a result. `unless a word`: a `result` may also be `success`. */
  content?: "any" | "unless a word";
  /** A dotted attribute that lies within content, such as `tool.arguments.name`. */
  withinContent: boolean;
  /** A name, an id, a version or the like: what was used, not what was said. */
  fact: boolean;
  /** Some tracers write every number as text. */
  count: boolean;
}

const ending = (words: string): RegExp => new RegExp(`(?:^|_)(?:${words.replaceAll(" ", "|")})$`);

const SECRET = ending("password passwd passphrase secret cookies? (?:api|private|secret|access|signing)_?key");
const SECRET_TEXT = ending("token authorization credentials? jwt");
const CONTENT = ending(
  "content contents text prompts? inputs? outputs? arguments args instructions stdout stderr command cmd thinking " +
    "summary body messages completion query parameters params response_elements (?:agent|assistant|user)_message " +
    "tool_use_result tool_response diff patch",
);
const CONTENT_OR_WORD = ending("result response");
/** What a hook replied is the evidence itself. */
const NOT_CONTENT = /^hook_specific_output$|token_count|usage_|severity_text|status_text/;
const WITHIN_CONTENT = /(?:^|\.)(?:arguments|args|input|output|parameters|variables|body|headers?|metadata|result)\./;
const FACT = ending(
  "name model ids? type kind version status code method route system provider role reasons? operation environment " +
    "namespace service host address scheme language arch region mode component effort tier fingerprint function " +
    "decision hash digest",
);

const REMEMBERED = 10_000;
const remembered = new Map<string, Traits>();

export function traitsOf(name: string): Traits {
  let traits = remembered.get(name);
  if (traits) return traits;
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "_")
    .replace(/^_|_$/g, "");
  const mayBeContent = !NOT_CONTENT.test(words);
  traits = {
    secret: SECRET.test(words) ? "any" : SECRET_TEXT.test(words) ? "text" : undefined,
    content: mayBeContent && CONTENT.test(words) ? "any" : CONTENT_OR_WORD.test(words) ? "unless a word" : undefined,
    withinContent: mayBeContent && WITHIN_CONTENT.test(name),
    fact: FACT.test(words),
    count: /(?:^|_)(?:tokens|count|port)(?:_|$)/.test(words),
  };
  if (remembered.size === REMEMBERED) remembered.clear();
  if (name.length < 200) remembered.set(name, traits);
  return traits;
}
