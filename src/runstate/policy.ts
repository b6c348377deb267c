// Permission rules. Whenever they cannot be applied with certainty, the person is asked.
import { permissionSubject } from "../protocol/acp.js";
import type { Notes, PermissionRule, Permissions } from "../protocol/generated/types.js";
import { asArray, asObject, asString } from "../protocol/json.js";
import { findActivity, MAX_TITLE_LENGTH } from "./activities.js";
import type { SessionState } from "./state.js";

type Verdict = Pick<Notes["permissionDecided"], "decision" | "optionId" | "rule">;

/** Titles are commands, not paths: `*` must cross slashes and newlines, and no title may cause backtracking to explode. */
export function matchesGlob(glob: string, text: string): boolean {
  let [inGlob, inText, star, resumeAt] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (glob[inGlob] === "*") [star, resumeAt] = [inGlob++, inText];
    else if (glob[inGlob] === "?" || glob[inGlob] === text[inText]) [inGlob, inText] = [inGlob + 1, inText + 1];
    else if (star === -1) return false;
    else [inGlob, inText] = [star + 1, ++resumeAt];
  }
  return /^\**$/.test(glob.slice(inGlob));
}

export function decidePermission(rules: Permissions, state: SessionState, params: unknown): Verdict | undefined {
  const { deny = [], ask = [], allow = [] } = rules;
  const request = asObject(params);
  const subject = permissionSubject(request);
  const folded = findActivity(state, "tool_call", subject.toolCallId);
  const kind = asString(subject.kind) ?? (folded?.kind || "other");
  const title = asString(subject.title) ?? (folded?.title || asString(request.title)) ?? "";
  const titles = typeof subject.command === "string" ? [title, subject.command] : [title];
  const matches = ({ kind: wanted = kind, title: glob }: PermissionRule): boolean =>
    wanted === kind && (glob === undefined || titles.some((text) => matchesGlob(glob, text)));

  const verdict = (decision: Verdict["decision"], optionKind: string, rule: PermissionRule): Verdict | undefined => {
    const option = asArray(request.options).find((offered) => asObject(offered).kind === optionKind);
    const optionId = asString(asObject(option).optionId);
    return optionId === undefined ? undefined : { decision, optionId, rule };
  };

  const denial = deny.find(matches);
  if (denial) return verdict("deny", "reject_once", denial);
  const isTitleCut = subject.title === undefined && title.length >= MAX_TITLE_LENGTH;
  if (ask.some(matches) || (isTitleCut && [...deny, ...ask].some((rule) => rule.title !== undefined))) return undefined;
  const approval = allow.find(matches);
  return approval && verdict("allow", "allow_once", approval);
}
