// Stands in for own-files.ts in the single executable, where each program is the executable itself.
import { getAsset } from "node:sea";
import type { CommandLine, OwnProgram } from "./own-files.js";

export const PROGRAM_FLAG = "--own-program=";

export const commandLineOf = (program: OwnProgram): CommandLine =>
  program === "cli" ? [process.execPath] : [process.execPath, PROGRAM_FLAG + program];

export const readOwnFile = (name: string): Buffer => Buffer.from(getAsset(name));
