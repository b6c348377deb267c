// Runs the command line's bundle from the bytecode that the build left, which saves a fifth of the start. Another
// version of Node declines the bytecode, and compiles the text.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

const filename = join(__dirname, "cli.bundle.js");
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: readFileSync(`${filename}.cache`) });
script.runInThisContext()(require, filename, (specifier: string) => import(specifier));
