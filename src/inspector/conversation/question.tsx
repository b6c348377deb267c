// An agent's open request to a person: a permission, or a question.
import { MessageCircleQuestion, ShieldQuestion } from "lucide-preact";
import type { VNode } from "preact";
import type { AgentRequest } from "../../client/browser.js";
import { Acp, permissionSubject } from "../../protocol/acp.js";
import type { JsonObject, RunState, ToolCallItem, TranscriptItem } from "../../protocol/generated/types.js";
import { asArray, asObject, asString } from "../../protocol/json.js";
import { toolTitle } from "../../transcript/describe.js";
import { answer } from "../model/actions.js";
import { label, spelledOut } from "../model/format.js";
import { isUp, mayControl } from "../model/link.js";
import { Clamped } from "../parts/clamped.js";
import { useAction } from "../parts/hooks.js";
import { Failure } from "../parts/small.js";
import type { AnswerProps } from "./answer-props.js";
import { Elicitation } from "./elicitation.js";
import { ToolBody } from "./tool-call.js";

const OPTION_ORDER = ["allow_once", "allow_always", "reject_once", "reject_always"];

/** The tool call with all that earlier frames said of it, and the request's own command over that. */
function subjectOf({ params, sequence }: AgentRequest, items: readonly TranscriptItem[]): ToolCallItem {
  const folded = items.findLast(
    (item): item is ToolCallItem => item.kind === "toolCall" && item.openRequest?.sequence === sequence,
  );
  const { command, ...named } = permissionSubject(params);
  const toolCall = { title: asObject(params).title, ...(folded?.toolCall ?? { ...named, toolCallId: "A tool call" }) };
  return {
    kind: "toolCall",
    id: "",
    sequence,
    recordedAt: 0,
    toolCall: command === undefined ? toolCall : { ...toolCall, rawInput: { command } },
  };
}

function Options({ params, isDisabled, onAnswer }: AnswerProps): VNode {
  const rank = ({ kind }: JsonObject): number => OPTION_ORDER.indexOf(kind as string) >>> 0;
  const options = asArray(params.options)
    .map(asObject)
    .toSorted((a, b) => rank(a) - rank(b));
  return (
    <div class="buttons">
      {options.map(({ optionId, name, kind }, index) => (
        <button
          type="button"
          key={index}
          class={kind === "allow_once" ? "primary" : undefined}
          title={asString(kind)?.replace("_", " ")}
          disabled={isDisabled}
          // The second half of a double click could land on the next request.
          onClick={({ detail: clicks }) => clicks < 2 && onAnswer({ outcome: { outcome: "selected", optionId } })}
        >
          {label(asString(name) ?? String(optionId))}
        </button>
      ))}
    </div>
  );
}

function Subject({ item, description }: { item: ToolCallItem; description: string | undefined }): VNode {
  return (
    <div class="subject">
      <Clamped
        text={toolTitle(item)}
        class={item.toolCall.kind === "execute" ? "plain asked mono" : "plain asked"}
        render={spelledOut}
      />
      {description && <Clamped text={description} class="plain" />}
      <ToolBody item={item} />
    </div>
  );
}

export function Question({
  session,
  request,
  items,
}: {
  session: RunState;
  request: AgentRequest;
  items: readonly TranscriptItem[];
}): VNode {
  const answering = useAction();
  const isPermission = request.method === Acp.requestPermission;
  const heading = isPermission ? "Permission needed" : "The agent asks";
  const props: AnswerProps = {
    params: asObject(request.params),
    isDisabled: answering.isBusy || !isUp.value,
    onAnswer: (result) => answering.run(() => answer(session, request, result)),
  };
  return (
    <section class="card question" aria-label={heading} tabIndex={-1}>
      <h3>
        {isPermission ? <ShieldQuestion /> : <MessageCircleQuestion />} {heading}
      </h3>
      {isPermission ? (
        <Subject item={subjectOf(request, items)} description={asString(props.params.description)} />
      ) : (
        <Clamped text={asString(props.params.message) ?? ""} class="plain asked" />
      )}
      {mayControl.value && (isPermission ? <Options {...props} /> : <Elicitation {...props} />)}
      <Failure error={answering.error} />
    </section>
  );
}
