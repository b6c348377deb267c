import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { JsonObject } from "../../protocol/generated/types.js";
import { firstCharacters } from "../../protocol/text.js";
import { diffOf } from "../../transcript/diff.js";
import { label, plural, spelledOut } from "../model/format.js";

const FIRST_LINES = 300;
const GROWTH = 10;
const MAX_LINE_CHARACTERS = 5000;
const MARKS = { added: "+", removed: "−", same: "", head: "" };

const lineText = (text: string): string =>
  spelledOut(text.length > MAX_LINE_CHARACTERS ? `${firstCharacters(text, MAX_LINE_CHARACTERS)}… (cut)` : text);

export function DiffView({ piece }: { piece: JsonObject }): VNode {
  const { paths, lines } = useMemo(() => diffOf(piece), [piece]);
  const [limit, setLimit] = useState(FIRST_LINES);
  const count = (wanted: string): number => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <figure class="diff">
      <figcaption>
        <span class="title">{label(paths.join(", "))}</span>
        <ins>+{count("added")}</ins>
        <del>−{count("removed")}</del>
      </figcaption>
      <div class="lines">
        {/* The line numbers say what the first hunk's heading would. */}
        {lines
          .slice(lines[0]?.text.startsWith("@@ ") && lines[0].kind === "head" ? 1 : 0, limit)
          .map(({ kind, number, text }, index) => (
            <div key={index} class={kind}>
              <span class="number">{number}</span>
              <span class="mark">{MARKS[kind]}</span>
              <code>{lineText(text)}</code>
            </div>
          ))}
      </div>
      {lines.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(limit * GROWTH)}>
          Show more ({plural(lines.length - limit, "line")} hidden)
        </button>
      )}
    </figure>
  );
}
