import { type Command, InvalidArgumentError } from "commander";
import type { InspectOptions } from "../commands/inspect.js";
import { addRemoteCommand, examples } from "./shared.js";

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Expected a port from 0 to 65535.");
}

export function declareInspect(program: Command): void {
  addRemoteCommand(program, "inspect", "serve the web inspector, and print its URL")
    .option("--port <port>", "of the page, on 127.0.0.1 (default: a free one)", port)
    .addHelpText(
      "after",
      examples("acp-runtime inspect", "acp-runtime inspect --url wss://build-box:7420 --token-file ./token"),
    )
    .action(async (options: InspectOptions) => (await import("../commands/inspect.js")).inspect(options));
}
