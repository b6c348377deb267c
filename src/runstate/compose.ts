// What prompts say is large and stored apart from the state, so a step only names it. This puts the text in.
import type { ContentBlock, JsonObject } from "../protocol/generated/types.js";
import { asArray, asObject } from "../protocol/json.js";
import type { Contents, Payload } from "./input.js";
import type { QueueItem } from "./state.js";

export interface ContentSource {
  payloadOf(item: QueueItem): Payload;
  handoffContext(): ContentBlock[];
}

export function composePrompt(request: JsonObject, contents: Contents, source: ContentSource): JsonObject {
  const { item, passives = [], hasHandoffContext } = contents;
  const { prompt, meta, extra }: Partial<Payload> = item ? source.payloadOf(item) : {};
  const params = { ...extra, ...asObject(request.params), ...(prompt && { prompt }), ...(meta && { _meta: meta }) };
  const waiting = [
    ...(hasHandoffContext ? source.handoffContext() : []),
    ...passives.flatMap((passive) => source.payloadOf(passive).prompt),
  ];
  return { ...request, params: { ...params, prompt: [...waiting, ...asArray(params.prompt)] } };
}
