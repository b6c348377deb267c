import { Brain, ChevronRight, Circle, CircleCheck, CircleDot, Info } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { describeAgentError } from "../../protocol/errors.js";
import type { MessageItem, PlanItem, TranscriptItem, TurnEndItem } from "../../protocol/generated/types.js";
import { asString } from "../../protocol/json.js";
import { contentText } from "../../transcript/content.js";
import { messageHeading } from "../../transcript/describe.js";
import { label, moment } from "../model/format.js";
import { Failure } from "../parts/small.js";
import { Content } from "./content.js";
import { ToolCall } from "./tool-call.js";

const ENDINGS = new Map([
  ["end_turn", "Turn ended"],
  ["cancelled", "Cancelled"],
  ["interrupted", "Interrupted"],
  ["error", "Failed"],
]);

function Remark({ item }: { item: MessageItem }): VNode {
  const isSummary = item.remark?.type === "compaction";
  return (
    <details class="thought" open={!isSummary}>
      <summary>
        <Info />
        <span class="title">{label(messageHeading(item))}</span>
        <ChevronRight class="chevron" />
      </summary>
      <Content blocks={item.content} look={item.remark?.type === "notice" ? "plain" : "markdown"} />
    </details>
  );
}

function Message({ item: { role, content, recordedAt } }: { item: MessageItem }): VNode {
  if (role !== "thought") {
    return (
      <article
        class={`message ${role}`}
        aria-label={role === "user" ? "User" : "Agent"}
        title={role === "user" ? moment(recordedAt) : undefined}
      >
        <Content blocks={content} look={role === "user" ? "plain" : "markdown"} />
      </article>
    );
  }
  return (
    <details class="thought">
      <summary>
        <Brain aria-label="Thought" />
        <span class="title">{label(contentText(content)).replaceAll("**", "")}</span>
        <ChevronRight class="chevron" />
      </summary>
      <Content blocks={content} look="markdown" />
    </details>
  );
}

function Plan({ item: { entries } }: { item: PlanItem }): VNode | null {
  if (entries.length === 0) return null;
  return (
    <ul class="plan" aria-label="Plan">
      {entries.map(({ content, status }, index) => {
        const Icon = status === "completed" ? CircleCheck : status === "in_progress" ? CircleDot : Circle;
        return (
          <li key={index} data-status={asString(status)}>
            <Icon aria-label={asString(status)} /> {asString(content)}
          </li>
        );
      })}
    </ul>
  );
}

function TurnEnd({ item: { stopReason, error, recordedAt } }: { item: TurnEndItem }): VNode {
  return (
    <>
      <Failure error={error === undefined ? undefined : describeAgentError(error)} />
      <p class="turn-end" data-reason={stopReason}>
        <span>
          {ENDINGS.get(stopReason) ?? `Stopped: ${label(stopReason)}`} · {moment(recordedAt)}
        </span>
      </p>
    </>
  );
}

/** A changed item is a new object, so a chunk renders its own message and no other. */
export function Item({ item }: { item: TranscriptItem }): VNode {
  return useMemo(() => {
    if (item.kind === "message") return item.remark ? <Remark item={item} /> : <Message item={item} />;
    if (item.kind === "toolCall") return <ToolCall item={item} />;
    return item.kind === "plan" ? <Plan item={item} /> : <TurnEnd item={item} />;
  }, [item]);
}
