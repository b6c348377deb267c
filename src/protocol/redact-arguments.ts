// Secrets in a command line, known by the words around them. A session that had one cannot wake after a restart
// unless it is given again, so what is plainly harmless stays. Each pattern reads its text once, however long it is.

import { asString } from "./json.js";

/** Takes a secret out, and gives what stands in its place. */
export type Hide = (secret: string) => string;

/** Only a name's last word counts: `--token-file` and `--max-tokens` hold no secret. */
const SECRET_ENDING =
  /(?:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookie|(?:api|access|private|secret)[-_]?keys?|(?:^|[-_.])(?:key|pass|pwd|pat|auth|bearer|jwt|dsn|sig|signature))(?:[-_]?(?:value|\d{1,3}))?$/;
const HEADER_FLAG = /^(?:-H|--(?:[a-z]+-)?headers?)$/;
const VARIABLE = /^([A-Z][A-Z\d_]*=)(.+)$/s;
const HARMLESS_VARIABLE =
  /^(?:\w*_)?(?:DEBUG|DIR|ENV|FILE|FORMAT|HOME|HOST|LANG|LEVEL|LOG|MODE|PATH|PORT|REGION|ROOT|TRANSPORT|TZ)=|=(?:\d{1,5}|true|false)$/;

const URL_IN_TEXT = /(?<![a-z\d+.-])[a-z][a-z\d+.-]*:\/\/[^\s"']+/gi;
/** The start of `name=value`, `"name": "value"`, `Name: value` or `--name value`. */
const NAME_IN_TEXT = /(?<![\w.-])([\w.-]+)(\\?["']?\s{0,8}[=:]\s{0,8}|\s{1,8})/g;
const VALUE_IN_TEXT = /(\\"|["'])(.+?)(?:(?<!\\)\1|$)|(?!--)(?:(?:Bearer|Basic|Token) )?[^\s;&"'{[]+/isy;
/** The keys of well-known services, JSON web tokens, and bearer tokens. */
const TOKEN_IN_TEXT =
  /(?<![\w./@-])(?:(?:sk-|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w.-]{16,}|(?<=Bearer )[\w.~+/=-]{6,})/g;

export function isSecretName(name: string): boolean {
  const words = name.slice(-64).replace(/(?<=[a-z])(?=[A-Z])/g, "-");
  return !/^-*(?:no|disable|skip|use)-/.test(words) && SECRET_ENDING.test(words.toLowerCase());
}

/** Works on the text, since a URL that does not parse can still hold a password. */
export const hideInUrl = (url: string, hide: Hide): string =>
  url
    .replace(/^([^/?#]*\/\/)([^/?#]*|[^/?#:]*:(?!\d+[/?#])[^@]*)@/, (_, scheme, login) => `${scheme}${hide(login)}@`)
    .replace(/\?(.+)/s, (_, query) => `?${hide(query)}`)
    .replace(/(?<=\/)[^/]+/g, (segment) => segment.replace(TOKEN_IN_TEXT, (token) => hide(token)));

/** Off the web, as in a database's URL, a user's name and the options are no secret. */
function hideInAnyUrl(url: string, hide: Hide): string {
  if (/^(?:\w+\+)?(?:http|ws)s?:/i.test(url)) return hideInUrl(url, hide);
  return url.replace(/^([^/]*\/\/)([^/:@]*:(?!\d+[/?#]).*)@/, (_, scheme, login) => `${scheme}${hide(login)}@`);
}

function hideNamedValues(text: string, hide: Hide): string {
  let [hidden, done] = ["", 0];
  for (const { 0: start, 1: name = "", 2: separator = "", index } of text.matchAll(NAME_IN_TEXT)) {
    const isFlag = name.startsWith("-");
    if (index < done || (separator.trim() === "" && !isFlag)) continue;
    if (!isSecretName(name) && !HEADER_FLAG.test(name)) continue;
    // An image's tag or a URL's scheme, as in `acme/auth:latest`.
    if (separator === ":" && text[index - 1] !== '"' && (index > 0 || text.startsWith("//", start.length))) continue;
    VALUE_IN_TEXT.lastIndex = index + start.length;
    const [value, quote = "", quoted] = VALUE_IN_TEXT.exec(text) ?? [];
    if (value === undefined) continue;
    hidden += text.slice(done, index) + start + quote + hide(quoted ?? value) + quote;
    done = index + start.length + value.length;
  }
  return hidden + text.slice(done);
}

/** For a URL, a connection string, JSON, or a command for a shell. */
export const hideInText = (text: string, hide: Hide): string =>
  hideNamedValues(
    text.replace(URL_IN_TEXT, (url) => hideInAnyUrl(url, hide)),
    hide,
  ).replace(TOKEN_IN_TEXT, (token) => hide(token));

function hideInArgument(argument: string, flag: string, hide: Hide): string {
  if (HEADER_FLAG.test(flag) && /^[\w-]+ ?[:= ](?!\d+$)/.test(argument)) {
    return argument.replace(/^([\w-]+ ?[:= ] ?)(.+)$/s, (_, name, value) => name + hide(value));
  }
  if (/^--?[\w.-]+$/.test(flag) && isSecretName(flag) && !argument.startsWith("--")) return hide(argument);
  if (/^(?:-u|--user)$/.test(flag) && /^[^:]*[^\d:]:./.test(argument)) return hide(argument);
  const [, variable, setting] = VARIABLE.exec(argument) ?? [];
  if (setting && !HARMLESS_VARIABLE.test(argument)) return variable + hide(setting);
  const [, name = "", separator, value] = /^([\w.-]+)(=|: )(.+)$/s.exec(argument) ?? [];
  if (value && isSecretName(name)) return name + separator + hide(value);
  const isFlag = name.startsWith("-") && !value?.startsWith("-");
  if (value && isFlag) return name + separator + hideInArgument(value, name, hide);
  return hideInText(argument, hide);
}

/** `--headers NAME VALUE` and `--env NAME VALUE`. A container's `-e NAME` has no value, and its image may follow. */
function isNamedValue(args: unknown[], flag: string, name: string, argument: string): boolean {
  if (!/^[A-Za-z][\w-]*$/.test(name) || argument.startsWith("-")) return false;
  if (HEADER_FLAG.test(flag)) return isSecretName(name) || /^x-/i.test(name);
  if (!/^(?:-e|--env)$/.test(flag) || !isSecretName(name)) return false;
  const leading = args.slice(0, 8).join(" ");
  return leading.includes("mcp-proxy") || !/(?:^| )(?:run|exec)(?: |$)/.test(leading);
}

export const hideInArguments = (args: unknown[], hide: Hide): unknown[] =>
  args.map((argument, index) => {
    if (typeof argument !== "string") return argument;
    const [before = "", twoBefore = ""] = [args[index - 1], args[index - 2]].map(asString);
    return isNamedValue(args, twoBefore, before, argument) ? hide(argument) : hideInArgument(argument, before, hide);
  });
