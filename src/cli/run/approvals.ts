import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import type { PermissionOption, PermissionRequest } from "../../client/index.js";
import { isMultipleChoice } from "../../protocol/acp.js";
import type { JsonObject, ToolCallItem } from "../../protocol/generated/types.js";
import { asObject, asString } from "../../protocol/json.js";
import { toolTitle } from "../../transcript/describe.js";
import { oneLine } from "../output/format.js";
import { toolCallDetails, verbatim } from "../output/request.js";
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
  /** How many requests it has not allowed. */
  rejected = 0;

  constructor(
    private readonly screen: Screen,
    private readonly view: TurnView,
    private readonly approve: RunOptions["approve"],
  ) {}

  /** The chosen option's id, `null` for none, or `undefined` to leave the request to somebody else. */
  async answer(question: Question): Promise<string | null | undefined> {
    if (this.approve === "wait") return this.#leave(toolTitle(this.#subject(question)));
    const option = await this.#choose(question);
    if (!option?.kind?.startsWith("allow") && !question.signal.aborted) this.rejected++;
    return option?.optionId ?? null;
  }

  /** An elicitation, for which `run` has no form. Gives the result, or `undefined` to leave it to somebody else. */
  decline(params: unknown): JsonObject | undefined {
    const title = asString(asObject(params).message) ?? "a question";
    if (this.approve === "wait") return this.#leave(title);
    this.rejected++;
    this.screen.note(
      `[rejected] ${oneLine(title)} (nobody can be asked here; --approve wait leaves it open)`,
      "yellow",
    );
    return { action: "decline" };
  }

  #leave(title: string): undefined {
    this.screen.note(`[waiting] ${oneLine(title)} (see \`acp-runtime approvals\`)`, "yellow");
  }

  async #choose(question: Question): Promise<PermissionOption | undefined> {
    const { options } = question;
    const approve = this.approve === "all" && isMultipleChoice(options) ? undefined : this.approve;
    if (!approve && process.stdin.isTTY && process.stderr.isTTY && options.length > 0) {
      return this.screen.hold(() => this.#ask(question));
    }
    const allowed = approve === "all" && (ofKind(options, "allow_once") ?? ofKind(options, "allow_always"));
    const wayOut = this.approve ? "it has a choice of answers" : "--approve all allows it";
    const hint = approve ? "" : ` (nobody can be asked off a terminal; ${wayOut})`;
    const title = oneLine(toolTitle(this.#subject(question)));
    this.screen.note(allowed ? `[approved] ${title}` : `[rejected] ${title}${hint}`, "yellow");
    return allowed || ofKind(options, "reject_once");
  }

  #subject({ params, toolCall: { command, ...named } }: Question): ToolCallItem {
    const known = this.view.toolCall(named.toolCallId);
    const title = asString(command) ?? named.title ?? known?.toolCall.title ?? asObject(params).title ?? "a tool call";
    return { ...known, toolCall: { ...known?.toolCall, ...named, title } } as ToolCallItem;
  }

  #show(question: Question): void {
    const subject = this.#subject(question);
    this.screen.note(`Allow this?\n${verbatim(toolTitle(subject), "  ")}`, "yellow");
    for (const lines of toolCallDetails(subject.toolCall, process.stderr)) this.screen.note(lines);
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
