import type { ContentBlock } from "../protocol/generated/types.js";
import { asArray, asObject, asString, isObject } from "../protocol/json.js";

const isText = (block: ContentBlock | undefined): block is ContentBlock & { text: string } =>
  block?.type === "text" && typeof block.text === "string";

export const blocksOf = (content: unknown): ContentBlock[] =>
  (isObject(content) ? [content] : asArray(content)).filter(
    (block): block is ContentBlock => isObject(block) && typeof block.type === "string",
  );

/** `content` and then `added`, with adjacent text joined. */
export function joinBlocks(content: readonly ContentBlock[], added: ContentBlock[], separator = ""): ContentBlock[] {
  const joined = [...content];
  for (const block of added) {
    const last = joined.at(-1);
    if (isText(last) && isText(block))
      joined[joined.length - 1] = { ...last, text: last.text + separator + block.text };
    else joined.push(block);
  }
  return joined;
}

/** A prompt's blocks are separate pieces, such as context and a question, where chunks are halves of a word. */
export const promptContent = (blocks: ContentBlock[]): ContentBlock[] => joinBlocks([], blocks, "\n\n");

/** Text for telling whether two messages say the same: agents rejoin and trim what they repeat. */
export const comparableText = (content: readonly ContentBlock[]): string =>
  content.map((block) => (isText(block) ? block.text.replace(/\s+/g, "") : "")).join("");

function blockText(block: ContentBlock): string {
  if (isText(block)) return block.text;
  const name = asString(block.uri) ?? asString(asObject(block.resource).uri) ?? asString(block.mimeType);
  return name === undefined ? `[${block.type}]` : `[${block.type}: ${name}]`;
}

/** A message as plain text. Blocks that are not text are named in brackets. */
export const contentText = (content: readonly ContentBlock[]): string => content.map(blockText).join("\n");
