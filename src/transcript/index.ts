export { contentText } from "./content.js";
export type { FoldedFrame } from "./edits.js";
export { TranscriptFold } from "./fold.js";
