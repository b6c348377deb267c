import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { stripEscapes } from "../../protocol/text.js";
import { compact } from "../model/format.js";

const FIRST_CHARACTERS = 20_000;
const GROWTH = 10;

interface Props {
  text: string;
  keep?: "start" | "end";
  class?: string;
  /** Makes the part that is shown fit to be read. */
  render?: (part: string) => ComponentChildren;
}

/** Text of any length. A frame may hold megabytes, which would take a browser seconds to lay out. */
export function Clamped({ text, keep = "start", class: kind = "output", render = stripEscapes }: Props): VNode {
  const [limit, setLimit] = useState(FIRST_CHARACTERS);
  const more = text.length > limit && (
    <button type="button" class="more" onClick={() => setLimit(limit * GROWTH)}>
      Show {keep === "end" ? "earlier" : "more"} ({compact(text.length - limit)} characters hidden)
    </button>
  );
  return (
    <div class="clamped">
      {keep === "end" && more}
      <pre class={kind}>{render(keep === "end" ? text.slice(-limit) : text.slice(0, limit))}</pre>
      {keep === "start" && more}
    </div>
  );
}
