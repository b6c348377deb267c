import type { Command } from "commander";
import { addCommand, ENGINES_FLAG } from "./shared.js";

export function declareServe(program: Command): void {
  addCommand(program, "serve", "serve hosts (the default command)", { isDefault: true }).option(...ENGINES_FLAG);
}
