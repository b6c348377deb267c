import { CommanderError } from "commander";
import { messageOf } from "../protocol/errors.js";
import { NAME } from "../protocol/identity.js";
import { stripEscapes } from "../protocol/text.js";
import { buildProgram } from "./program.js";
import { UsageError } from "./usage-error.js";

const ExitCode = { success: 0, failure: 1, misuse: 2 } as const;

const program = buildProgram();
try {
  // A host spawns it with no arguments and pipes; a person who does the same wants to know what it is.
  if (process.argv.length === 2 && process.stdin.isTTY) program.outputHelp();
  else await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitCode.success : ExitCode.misuse;
  } else {
    process.stderr.write(`${NAME}: ${stripEscapes(messageOf(error))}\n`);
    process.exitCode = error instanceof UsageError ? ExitCode.misuse : ExitCode.failure;
  }
}
