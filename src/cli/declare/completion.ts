import { Argument, type Command } from "commander";
import { examples } from "./shared.js";

export function declareCompletion(program: Command): void {
  const load = () => import("../commands/completion.js");
  program
    .command("completion")
    .description("print a script that completes commands, flags and session ids")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .addHelpText(
      "after",
      examples(
        "source <(acp-runtime completion bash)    # in ~/.bashrc, after bash-completion",
        "source <(acp-runtime completion zsh)     # in ~/.zshrc, after compinit",
        "acp-runtime completion fish > ~/.config/fish/completions/acp-runtime.fish",
      ),
    )
    .action(async (shell: string) => (await load()).printScript(shell));
  // What those scripts call.
  program
    .command("complete", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) => (await load()).complete(program, words));
}
