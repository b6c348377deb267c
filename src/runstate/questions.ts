// A permission or elicitation request, as short as a notification needs it. The journal has the whole request.
import { Acp, permissionSubject } from "../protocol/acp.js";
import type { RequestOption } from "../protocol/generated/types.js";
import { asArray, asObject, asString } from "../protocol/json.js";
import { firstCharacters } from "../protocol/text.js";
import { findActivity, MAX_TITLE_LENGTH } from "./activities.js";
import type { SessionState } from "./state.js";

const MAX_OPTIONS = 100;

const shortText = (value: unknown): string => firstCharacters(asString(value) ?? "", MAX_TITLE_LENGTH);

function optionsOf(offered: unknown): RequestOption[] {
  return asArray(offered)
    .slice(0, MAX_OPTIONS)
    .map(asObject)
    .flatMap(({ optionId, name, kind }) => {
      // An id that was cut would choose nothing.
      if (typeof optionId !== "string" || optionId.length > MAX_TITLE_LENGTH) return [];
      return [{ optionId, name: shortText(name), kind: shortText(kind) }];
    });
}

export function describeQuestion(
  state: SessionState,
  method: string,
  params: unknown,
): { title: string | null; options: RequestOption[] | null } {
  const request = asObject(params);
  if (method === Acp.elicit) return { title: shortText(request.message) || null, options: null };
  const subject = permissionSubject(request);
  const titles = [
    request.title,
    subject.title,
    findActivity(state, "tool_call", subject.toolCallId)?.title,
    subject.command,
  ];
  return { title: titles.map(shortText).find(Boolean) ?? null, options: optionsOf(request.options) };
}
