/** Titles are commands, not paths: `*` must cross slashes and newlines, and no title may cause backtracking to explode. */
export function matchesGlob(glob: string, text: string): boolean {
  let [inGlob, inText, star, resumeAt] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (glob[inGlob] === "*") [star, resumeAt] = [inGlob++, inText];
    else if (glob[inGlob] === "?" || glob[inGlob] === text[inText]) [inGlob, inText] = [inGlob + 1, inText + 1];
    else if (star === -1) return false;
    else [inGlob, inText] = [star + 1, ++resumeAt];
  }
  return /^\**$/.test(glob.slice(inGlob));
}
