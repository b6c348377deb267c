// The package's programs and files, which lie beside its bundles. The executable has embedded-files.ts in its place.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const PROGRAM_FILES = {
  cli: "cli.cjs",
  watchdog: "watchdog.js",
  "verify-worker": "verify-worker.js",
  "demo-agent": "demo-agent.js",
} as const;

export type OwnProgram = keyof typeof PROGRAM_FILES;
export type CommandLine = [command: string, ...args: string[]];

export const commandLineOf = (program: OwnProgram): CommandLine => [
  process.execPath,
  fileURLToPath(new URL(PROGRAM_FILES[program], import.meta.url)),
];

export const readOwnFile = (name: string): Buffer => readFileSync(new URL(name, import.meta.url));
