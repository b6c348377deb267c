import type { Command, CommandOptions } from "commander";

export interface DataOption {
  data?: string;
}

export interface JsonOptions extends DataOption {
  json?: boolean;
}

/** A subcommand that takes `--data`, as all do. */
export const addCommand = (parent: Command, usage: string, summary: string, options?: CommandOptions): Command =>
  parent
    .command(usage, options)
    .description(summary)
    .option("--data <dir>", "the data directory (default: ACP_RUNTIME_DATA, else the per-user one)");

export const ENGINES_FLAG = ["--engines <file>", "a JSON table of engines, laid over the built-in ones"] as const;

export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
