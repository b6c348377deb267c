// A queued delivery is stored, but not the secrets under its `_meta`. Those are put back as long as they are in memory.
import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asObject } from "../../protocol/json.js";
import { redact, withoutRedacted } from "../../protocol/redact.js";
import type { Payload } from "../../runstate/input.js";
import { Recent } from "./recent.js";

/** The `_meta` of the prompt, and then that of each of its blocks. */
type Metas = (JsonObject | undefined)[];

const metasOf = ({ meta, prompt }: Payload): Metas => [meta, ...prompt.map(({ _meta }) => _meta as Metas[number])];

function withMetas(payload: Payload, [meta, ...ofBlocks]: Metas): Payload {
  return { ...payload, meta, prompt: payload.prompt.map((block, index) => ({ ...block, _meta: ofBlocks[index] })) };
}

export class PayloadSecrets extends Recent<Metas> {
  /** The payload as it may be stored. */
  hide(payload: Payload): Payload {
    const metas = metasOf(payload);
    const redacted = metas.map((_meta) => redact({ result: { _meta } })?.message.result);
    if (!redacted.some(Boolean)) return payload;
    const secretsKey = randomUUID();
    this.set(secretsKey, metas);
    const kept = redacted.map((result, index) =>
      result ? withoutRedacted(asObject(asObject(result)._meta)) : metas[index],
    );
    return { ...withMetas(payload, kept), secretsKey };
  }

  reveal(payload: Payload): Payload {
    const metas = payload.secretsKey === undefined ? undefined : this.get(payload.secretsKey);
    return metas ? withMetas(payload, metas) : payload;
  }
}
