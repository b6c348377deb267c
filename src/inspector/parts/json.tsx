import type { ComponentChildren, VNode } from "preact";
import { spelledOut } from "../model/format.js";
import { Clamped } from "./clamped.js";

const MAX_COLOURED_CHARACTERS = 50_000;
const TOKEN = /("(?:[^"\\\n]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

const kindOfToken = (token: string): string =>
  token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal";

function coloured(part: string): ComponentChildren {
  const text = spelledOut(part);
  if (text.length > MAX_COLOURED_CHARACTERS) return text;
  return text
    .split(TOKEN)
    .map((piece, index) => (index % 2 === 0 ? piece : <span class={kindOfToken(piece)}>{piece}</span>));
}

export const Json = ({ value }: { value: unknown }): VNode => (
  <Clamped text={JSON.stringify(value, null, 2) ?? ""} class="output json" render={coloured} />
);
