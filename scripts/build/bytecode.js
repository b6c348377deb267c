import { readFileSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

/** Makes a CommonJS bundle the function that src/cli/start.ts calls, and stores its bytecode beside it. */
export function precompile(path) {
  // A script that is run from bytecode has no `import()` of its own.
  const body = readFileSync(path, "utf8").replaceAll(/(?<![\w.])import\(/g, "importLater(");
  const text = `(function (require, __filename, importLater) {${body}\n})`;
  writeFileSync(path, text);
  writeFileSync(`${path}.cache`, new Script(text).createCachedData());
}
