import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import type { PermissionOption, PermissionRequest } from "../../client/index.js";
import { isMultipleChoice } from "../../protocol/acp.js";
import type { ToolCallItem } from "../../protocol/generated/types.js";
import { asObject, asString } from "../../protocol/json.js";
import { toolCommand, toolOutput, toolTitle } from "../../transcript/describe.js";
import { indented, oneLine } from "../output/format.js";
import type { RunOptions } from "./options.js";
import type { Screen } from "./screen.js";
import type { TurnView } from "./view.js";

/** What was typed before the question is read in this time and thrown away, so that it approves nothing. */
const TYPE_AHEAD_MS = 50;

export type Question = Pick<PermissionRequest, "params" | "toolCall" | "options" | "signal">;

const ofKind = (options: PermissionOption[], kind: string): PermissionOption | undefined =>
  options.find((option) => option.kind === kind);

function optionTyped(options: PermissionOption[], typed: string): PermissionOption | undefined {
  if (/^y(es)?$/i.test(typed)) return ofKind(options, "allow_once");
  if (/^no?$/i.test(typed)) return ofKind(options, "reject_once");
  return /^\d+$/.test(typed) ? options[Number(typed) - 1] : undefined;
}

/** Answers permission requests: by the flag, or by asking at the terminal. */
export class Approvals {
  constructor(
    private readonly screen: Screen,
    private readonly view: TurnView,
    private readonly approve: RunOptions["approve"],
  ) {}

  /** The chosen option's id, or `null` for none. */
  async answer(question: Question): Promise<string | null> {
    const { options } = question;
    const approve = this.approve === "all" && isMultipleChoice(options) ? undefined : this.approve;
    if (!approve && process.stdin.isTTY && process.stderr.isTTY && options.length > 0) {
      return (await this.screen.hold(() => this.#ask(question)))?.optionId ?? null;
    }
    const allowed = approve === "all" && (ofKind(options, "allow_once") ?? ofKind(options, "allow_always"));
    const wayOut = this.approve ? "it has a choice of answers" : "--approve all allows it";
    const hint = approve ? "" : ` (nobody can be asked off a terminal; ${wayOut})`;
    const title = oneLine(toolTitle(this.#subject(question)));
    this.screen.note(allowed ? `[approved] ${title}` : `[rejected] ${title}${hint}`, "yellow");
    return (allowed || ofKind(options, "reject_once"))?.optionId ?? null;
  }

  #subject({ params, toolCall: { command, ...named } }: Question): ToolCallItem {
    const known = this.view.toolCall(named.toolCallId);
    const title = asString(command) ?? named.title ?? known?.toolCall.title ?? asObject(params).title ?? "a tool call";
    return { ...known, toolCall: { ...known?.toolCall, ...named, title } } as ToolCallItem;
  }

  #show(question: Question): void {
    const subject = this.#subject(question);
    const [command, details] = [toolCommand(subject), toolOutput(subject)];
    // Whole, however long: a person must see all that they approve.
    this.screen.note(`Allow this?\n${indented(toolTitle(subject), "  ")}`, "yellow");
    if (command) this.screen.note(indented(command, "  $ "));
    if (details.trim()) this.screen.note(indented(details, "  | "));
    for (const [index, { name, optionId, kind }] of question.options.entries()) {
      const letter = question.options.findIndex((option) => option.kind === kind) === index ? kind : "";
      const shortcut = letter === "allow_once" ? " (y)" : letter === "reject_once" ? " (n)" : "";
      this.screen.note(`  ${index + 1}. ${oneLine(String(name ?? optionId))}${shortcut}`);
    }
  }

  async #ask(question: Question): Promise<PermissionOption | undefined> {
    const { options, signal } = question;
    const rejection = ofKind(options, "reject_once");
    if (signal.aborted || process.stdin.readableEnded) return rejection;
    // The terminal stays in its line mode, where Ctrl-C is a signal as at any other moment.
    const lines = createInterface({ input: process.stdin, terminal: false, signal });
    const closed = new Promise<undefined>((resolve) => lines.once("close", resolve));
    await delay(TYPE_AHEAD_MS);
    this.#show(question);
    const prompt = (): unknown => process.stderr.write(`Choose 1-${options.length}: `);
    prompt();
    const typed = new Promise<PermissionOption>((resolve) =>
      lines.on("line", (line) => {
        const option = optionTyped(options, line.trim());
        if (option) resolve(option);
        else prompt();
      }),
    );
    const chosen = await Promise.race([typed, closed]);
    lines.close();
    if (!chosen) this.screen.note(signal.aborted ? "(no longer asked)" : "(no answer)", "dim");
    return chosen ?? rejection;
  }
}
