// Where the single executable begins. Each program is a bundle of its own, so a watchdog compiles only its own code.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { compileFunction } from "node:vm";
import { PROGRAM_FLAG, readOwnFile } from "./embedded-files.js";

const [flag] = process.argv[2]?.startsWith(PROGRAM_FLAG) ? process.argv.splice(2, 1) : [];
const filename = `${flag?.slice(PROGRAM_FLAG.length) ?? "cli"}.cjs`;
const program = compileFunction(readOwnFile(filename).toString(), ["require", "module", "__filename", "__dirname"], {
  filename,
});
program(createRequire(process.execPath), { exports: {} }, process.execPath, dirname(process.execPath));
