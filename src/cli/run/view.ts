// Shows a turn's frames as they come.
import type { FollowedFrame, ToolCallItem } from "../../protocol/generated/types.js";
import { messageHeading, planLine, toolOutput, toolStatus, toolTitle } from "../../transcript/describe.js";
import { editOf, type MessageEdit, type RemarkEdit } from "../../transcript/edits.js";
import { contentText, TranscriptFold } from "../../transcript/index.js";
import { counted, indented, oneLine } from "../output/format.js";
import type { Style } from "../output/style.js";
import type { Screen } from "./screen.js";

const MAX_TITLE_CHARACTERS = 200;
const SHOWN_OUTPUT_LINES = 6;
const OUTCOME_STYLES = new Map<string, Style>([
  ["completed", "green"],
  ["failed", "red"],
  ["cancelled", "yellow"],
]);

export class TurnView {
  /** Holds all but the messages, which are printed and forgotten. */
  readonly #fold = new TranscriptFold();
  readonly #shownHeadings = new Map<number, string>();
  #message = { key: "", text: "" };

  constructor(private readonly screen: Screen) {}

  toolCall(id: unknown): ToolCallItem | undefined {
    return this.#fold.items.findLast((item): item is ToolCallItem => item.kind === "toolCall" && item.id === id);
  }

  async show(frame: FollowedFrame): Promise<void> {
    const edit = frame.replay ? undefined : editOf(frame);
    if (!edit) return;
    await this.screen.whenFree();
    if (edit.type === "message") return this.#showMessage(edit);
    this.#fold.push(frame);
    if (edit.type === "tool") this.#showToolCall(this.toolCall(edit.id));
    else if (edit.type === "remark") this.#showRemark(edit);
    else if (edit.type === "plan" && edit.entries?.length) {
      this.screen.note(indented(edit.entries.map(planLine).join("\n"), "  "), "dim");
    }
  }

  async #showMessage({ role, id, isChunk, blocks }: MessageEdit): Promise<void> {
    if (role === "user" || !blocks) return;
    const [key, text] = [`${role} ${id}`, contentText(blocks)];
    // A whole message may repeat what its chunks have said.
    const continues = key === this.#message.key && (isChunk || text.startsWith(this.#message.text));
    if (!continues) {
      this.screen.endMessage();
      this.#message = { key, text: "" };
    }
    const piece = isChunk ? text : text.slice(this.#message.text.length);
    if (id !== undefined) this.#message.text += piece;
    if (role === "agent") await this.screen.say(piece);
    else this.screen.think(piece);
  }

  #showRemark({ about, id }: RemarkEdit): void {
    const item = this.#fold.items.findLast((found) => found.kind === "message" && found.id === (id ?? found.id));
    if (item?.kind !== "message" || about === "sessionMessage") return;
    const heading = `${messageHeading(item)}${about === "notice" ? `: ${contentText(item.content)}` : ""}`;
    if (this.#shownHeadings.get(item.sequence) === heading) return;
    this.#shownHeadings.set(item.sequence, heading);
    this.screen.note(oneLine(heading), "yellow");
  }

  #showToolCall(item: ToolCallItem | undefined): void {
    if (!item) return;
    const status = toolStatus(item);
    const style = OUTCOME_STYLES.get(status);
    const heading = `[${style ? status : "tool"}] ${oneLine(toolTitle(item), MAX_TITLE_CHARACTERS)}`;
    if (this.#shownHeadings.get(item.sequence) === heading) return;
    this.#shownHeadings.set(item.sequence, heading);
    this.screen.note(heading, style ?? "blue");
    const lines = style ? toolOutput(item).trim().split("\n") : [];
    if (!lines[0]) return;
    const shown = lines.splice(0, SHOWN_OUTPUT_LINES).map((line) => `  | ${oneLine(line, MAX_TITLE_CHARACTERS)}`);
    if (lines.length > 0) shown.push(`  (${counted(lines.length, "more line")})`);
    this.screen.note(shown.join("\n"), "dim");
  }
}
