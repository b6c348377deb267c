/**
 * A frame that could begin an item continues an earlier one only if that was written to within this many frames.
 * So a fold that starts well before a page gives the same page as one that starts at the beginning.
 */
export const REACH_FRAMES = 10_000;

/** Comparing a replay takes the whole history, so one that begins after this many frames counts as nothing new. */
export const MAX_COMPARED_FRAMES = 100_000;
