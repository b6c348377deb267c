import type { JsonObject } from "../../protocol/generated/types.js";

/** The props of a control that answers an agent's request: a permission's buttons, or an elicitation's form. */
export interface AnswerProps {
  params: JsonObject;
  isDisabled: boolean;
  onAnswer(result: JsonObject): void;
}
