import {
  Brain,
  ChevronRight,
  FileText,
  FolderInput,
  Globe,
  type LucideIcon,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
} from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { RUNTIME_ACTOR } from "../../protocol/frame.js";
import type { Decision, JsonObject, ToolCallItem } from "../../protocol/generated/types.js";
import { asArray, asObject } from "../../protocol/json.js";
import { blocksOf } from "../../transcript/content.js";
import { describeDecision, toolCommand, toolStatus, toolTitle } from "../../transcript/describe.js";
import { rawOutputText } from "../../transcript/raw-output.js";
import { label, ownerName, spelledOut, terminalText } from "../model/format.js";
import { Clamped } from "../parts/clamped.js";
import { Json } from "../parts/json.js";
import { Content } from "./content.js";
import { DiffView } from "./diff.js";

const ICONS = new Map<unknown, LucideIcon>([
  ["read", FileText],
  ["edit", Pencil],
  ["delete", Trash2],
  ["move", FolderInput],
  ["search", Search],
  ["execute", SquareTerminal],
  ["think", Brain],
  ["fetch", Globe],
]);

const piecesOf = ({ toolCall }: ToolCallItem): JsonObject[] => asArray(toolCall.content).map(asObject);

function decisionText({ actor, ...decision }: Decision): string {
  const text = describeDecision({
    ...decision,
    ...(actor && { actor: actor === RUNTIME_ACTOR ? actor : ownerName(actor) }),
  });
  return label(text.replace(/ \((allow|reject)_once\)$/, ""));
}

/** Whether the raw input says anything that the title, the command and a diff do not. */
function hasOwnInput(item: ToolCallItem): boolean {
  const { command: _, description: __, ...rest } = asObject(item.toolCall.rawInput);
  return Object.keys(rest).length > 0 && !piecesOf(item).some(({ type }) => type === "diff");
}

export function ToolBody({ item }: { item: ToolCallItem }): VNode {
  const { terminalOutput, toolCall } = item;
  const [command, pieces] = [toolCommand(item), piecesOf(item)];
  const rawOutput = pieces.length === 0 && !terminalOutput ? rawOutputText(toolCall.rawOutput) : "";
  return (
    <div class="tool-body">
      {command && <Clamped text={command} class="output command" render={spelledOut} />}
      {hasOwnInput(item) && <Json value={toolCall.rawInput} />}
      {pieces.map((piece, index) =>
        piece.type === "diff" ? (
          <DiffView key={index} piece={piece} />
        ) : (
          <Content key={index} blocks={blocksOf(piece.content)} look="output" />
        ),
      )}
      {terminalOutput && <Clamped text={terminalOutput} keep="end" class="output terminal" render={terminalText} />}
      {rawOutput && <Clamped text={rawOutput} />}
    </div>
  );
}

export function ToolCall({ item }: { item: ToolCallItem }): VNode {
  const { toolCall, decision, openRequest, terminalOutput } = item;
  const [choice, setChoice] = useState<boolean>();
  const isWorthShowing =
    Boolean(terminalOutput) || toolCall.status === "failed" || piecesOf(item).some(({ type }) => type === "diff");
  // While the call waits for permission, the request's card shows the same details.
  const isOpen = choice ?? (isWorthShowing && !openRequest);
  const hasBody = Boolean(
    toolCommand(item) || hasOwnInput(item) || piecesOf(item).length || terminalOutput || toolCall.rawOutput,
  );
  const Icon = ICONS.get(toolCall.kind) ?? Wrench;
  const status = label(toolStatus(item));
  return (
    <div class="tool">
      <button
        type="button"
        class="summary"
        aria-expanded={hasBody ? isOpen : undefined}
        disabled={!hasBody}
        onClick={() => setChoice(!isOpen)}
      >
        <Icon />
        <span class="title" title={label(toolTitle(item))}>
          {label(toolTitle(item))}
        </span>
        {decision && <span class="decision">{decisionText(decision)}</span>}
        <span class="status" data-status={status}>
          {status}
        </span>
        <ChevronRight class="chevron" />
      </button>
      {isOpen && hasBody && <ToolBody item={item} />}
    </div>
  );
}
