// What an agent's error says about the cause. ACP has a code for a missing sign-in; the rest is each agent's own.
import { Acp, type AgentAbilities } from "./acp.js";
import { AcpErrorCode, describeAgentError, type RuntimeError } from "./errors.js";
import { asNumber, asObject } from "./json.js";
import { LOGIN_SLOT, lackingSignIns } from "./sign-ins.js";

/** Claude names the cause in `data.errorKind`, and Codex in `data.codexErrorInfo`. Gemini's code is the HTTP status. */
const USAGE_LIMIT_MARKS = new Set<unknown>([
  "rate_limit",
  "billing_error",
  "account_on_hold",
  "usageLimitExceeded",
  "rateLimitExceeded",
  429,
  402,
]);
const SIGN_IN_MARKS = new Set<unknown>(["authentication_failed", "oauth_org_not_allowed", "unauthorized", 401]);

const USAGE_LIMIT_WORDS =
  /\b(usage|rate)[ _-]?limit|(?<![/\\])quota(?!\.\w|\/)|credit balance|hit your (\w+ )?limit|too many requests/i;
const SIGN_IN_WORDS = /authentication (required|failed)|not (logged|signed) in|(invalid|incorrect) (x-)?api[ _-]?key/i;

function marksOf(error: unknown): unknown[] {
  const { code, data } = asObject(error);
  const { errorKind, codexErrorInfo, status, statusCode } = asObject(data);
  const httpStatuses = Object.values(asObject(codexErrorInfo)).map((details) => asObject(details).httpStatusCode);
  return [code, errorKind, codexErrorInfo, status, statusCode, ...httpStatuses];
}

/** Set if the error is one that every further prompt would meet too. */
export function accountProblemOf(error: unknown): "usage_limit" | "sign_in" | undefined {
  const [marks, words] = [marksOf(error), describeAgentError(error)];
  if (marks.some((mark) => USAGE_LIMIT_MARKS.has(mark)) || USAGE_LIMIT_WORDS.test(words)) return "usage_limit";
  if (marks.some((mark) => SIGN_IN_MARKS.has(mark)) || SIGN_IN_WORDS.test(words)) return "sign_in";
  return isAuthRequired(error) ? "sign_in" : undefined;
}

export const isAuthRequired = (error: unknown): boolean => asNumber(asObject(error).code) === AcpErrorCode.authRequired;

export const isUnknownSession = (error: unknown): boolean =>
  asObject(error).code === AcpErrorCode.notFound ||
  /session\b.{0,80}\bnot found|(unknown|no such) session/i.test(describeAgentError(error));

export const isAgentRefusal = (error: unknown): error is RuntimeError => asObject(error).source === "agent";

/** Whether a call or a turn failed for want of a sign-in. */
export function needsSignIn(error: unknown): boolean {
  if (isAgentRefusal(error)) return accountProblemOf(error) === "sign_in";
  return asObject(error).reason === "auth_required" || lackingSignIns(error).includes(LOGIN_SLOT);
}

/** Some agents offer both ways to reopen a session, and resume only what they still have in memory. */
export const mayLoadInstead = (abilities: AgentAbilities | null, method: string, error: unknown): boolean =>
  method === Acp.resume && abilities?.canLoad === true && isAgentRefusal(error) && !isAuthRequired(error);
