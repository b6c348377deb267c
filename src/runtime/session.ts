// Runs a session's pure step: gives it its context, journals the frames that it adds, and carries out its effects.
import type { LogKey } from "../journal/keys.js";
import type { Head } from "../journal/reader.js";
import type { AgentAbilities } from "../protocol/acp.js";
import type { AgentMessage } from "../protocol/agent-line.js";
import type { ContentBlock, JsonObject, PromptResult, ResultOf } from "../protocol/generated/types.js";
import { nextDeadline } from "../runstate/budget.js";
import { composePrompt } from "../runstate/compose.js";
import type { Context, Effect, Input, Payload } from "../runstate/input.js";
import { differOnlyInTurn, type QueueItem, type SessionState, type Settings } from "../runstate/state.js";
import { step } from "../runstate/step.js";
import { waitsForPerson } from "../runstate/usage.js";
import { Entries } from "../store/entries.js";
import { facetsOf } from "../store/sessions.js";
import type { Agent } from "./agent.js";
import type { Core } from "./core.js";
import { stopAgent } from "./lifecycle.js";
import { LogWriter } from "./log-writer.js";
import { transmit } from "./transmit.js";

interface WaitingCall {
  payload: Payload;
  resolve(result: PromptResult): void;
  reject(error: Error): void;
}

export class Session extends LogWriter {
  readonly id: string;
  /** What is on disk, and so all that hosts may be told. */
  committed: { state: SessionState; lastActivityAt: number };
  agent: Agent | undefined;
  parent: Session | undefined;
  readonly subagents = new Set<Session>();
  readonly calls = new Map<string, WaitingCall>();
  /** Loads, resumes and forks in flight: until they end, its updates are history told again. */
  reopenings = 0;
  /** A state update during one of those, and what followed it, until it is clear whether it is the closing one. */
  undecided: AgentMessage[] = [];
  recovery: Promise<ResultOf<"recover">> | undefined;
  now = 0;
  heardAt = 0;
  #deadline: { at: number; cancel(): void } | undefined;

  constructor(
    core: Core,
    log: LogKey,
    head: Head | undefined,
    public state: SessionState,
    isNew: boolean,
  ) {
    super(core, log, state.sessionId, head, isNew);
    this.id = state.sessionId;
    this.committed = { state, lastActivityAt: this.lastActivityAt };
    if (isNew) this.put(Entries.state, state);
  }

  get abilities(): AgentAbilities | null {
    return this.agent?.abilities ?? null;
  }

  get ready(): boolean {
    const { agent, reopenings, recovery } = this;
    return agent?.isUsable === true && reopenings === 0 && !recovery && this.core.committer.outage === undefined;
  }

  get quiescing(): boolean {
    return this.core.isQuiescing;
  }

  get inheritedSettings(): Settings | undefined {
    return this.parent && (this.parent.inheritedSettings ?? this.parent.state.settings);
  }

  /** A session is not silent while its subagents work or wait for a person, nor while we do not listen. */
  get lastHeardAt(): number {
    let heardAt = this.agent?.isHeld ? this.now : Math.max(this.heardAt, this.agent?.releasedAt ?? 0);
    for (const child of this.subagents) {
      heardAt = Math.max(heardAt, waitsForPerson(child.state) ? this.now : child.lastHeardAt);
    }
    return heardAt;
  }

  get isReopening(): boolean {
    return this.reopenings > 0 || this.parent?.isReopening === true;
  }

  payloadOf({ id, mode }: QueueItem): Payload {
    return (mode === "call" ? this.calls.get(id) : this.get(Entries.delivery, id))?.payload as Payload;
  }

  handoffContext(): ContentBlock[] {
    return this.get(Entries.handoffContext) ?? [];
  }

  /** The context for a question to the reducer outside a step. */
  context(): Context {
    this.now = this.core.clock.now();
    const { now, nextSequence, lastHeardAt, abilities, ready, quiescing, inheritedSettings } = this;
    const requestIdsInUse = new Set(this.agent?.sent.keys());
    return { now, nextSequence, lastHeardAt, abilities, ready, quiescing, inheritedSettings, requestIdsInUse };
  }

  apply(input: Input): void {
    const before = this.state;
    const { state, frames, effects } = step(before, input, this.context());
    this.state = state;
    if (input.type === "deliver")
      this.put(
        Entries.delivery,
        { deliveryId: input.deliveryId, turnState: "queued", payload: input.payload },
        input.deliveryId,
      );
    let composed: JsonObject | undefined;
    for (const { message: bare, actor, contents } of frames) {
      const message = contents ? composePrompt(bare, contents, this) : bare;
      if (contents?.passives) composed = message;
      if (actor === undefined) this.#note(message, before);
      else if (this.agent) transmit(this.core, this.agent, { message, actor, session: this });
    }
    if (state !== before) this.#store(before);
    if (state !== before || input.type === "tick") this.#watchDeadline();
    for (const effect of effects) this.#carryOut(effect);
    if (composed) this.apply({ type: "promptComposed", params: composed.params });
  }

  override onCommitted(): void {
    super.onCommitted();
    const before = this.committed.state;
    this.committed = { state: this.state, lastActivityAt: this.lastActivityAt };
    if (before !== this.state) this.core.board.publish(this, before);
    this.core.sessions.forgetIfAtRest(this);
  }

  protected facets(): string[] {
    return facetsOf(this.state);
  }

  #store(before: SessionState): void {
    const { state } = this;
    this.put(Entries.state, state);
    if (differOnlyInTurn(before, state)) return;
    if (before.hasHandoffContext && !state.hasHandoffContext) this.put(Entries.handoffContext, undefined);
    this.isAtRest ||= state.turnsEnded !== before.turnsEnded;
    this.mustReindex ||= state.agentId === null || facetsOf(state).join() !== facetsOf(before).join();
  }

  #note(message: JsonObject, before: SessionState): void {
    const line = JSON.stringify(message);
    const frame = this.append({ direction: "in", kind: "note", line, replay: false, aside: false, actor: undefined });
    const agentId = this.agent?.id ?? before.agentId ?? this.get(Entries.origin)?.agentId ?? "";
    this.core.committer.stage({ frame, message, agentId, agent: this.agent, sessionId: this.id });
  }

  #watchDeadline(): void {
    const at = nextDeadline(this.state, this.context());
    // A timer that comes early does no harm, so one that has only moved later is left alone.
    if (at !== undefined && this.#deadline && this.#deadline.at <= at) return;
    this.#deadline?.cancel();
    this.#deadline = undefined;
    if (at === undefined) return;
    const cancel = this.core.clock.after(at - this.now, () => {
      this.#deadline = undefined;
      if (this.agent) this.core.committer.urgently(this.agent, () => this.apply({ type: "tick" }));
    });
    this.#deadline = { at, cancel };
  }

  #carryOut(effect: Effect): void {
    const { agent, core } = this;
    if (effect.type === "requestClosed") agent?.incoming.close(effect.id);
    else if (effect.type === "stopAgent") core.clock.soon(() => agent && stopAgent(core, agent, effect.cause));
    else if (effect.type === "cancelSubagentQuestions") {
      for (const child of this.subagents) child.apply({ type: "cancelQuestions", actor: effect.actor });
    } else if (effect.type === "deliveryMoved") {
      const { deliveryId, turnState, stopReason } = effect;
      const hasGoneOut = turnState === "started" || turnState === "ended";
      const payload = hasGoneOut ? undefined : this.get(Entries.delivery, deliveryId)?.payload;
      this.put(Entries.delivery, { deliveryId, turnState, stopReason, payload }, deliveryId);
    } else {
      const call = this.calls.get(effect.callId);
      this.calls.delete(effect.callId);
      core.committer.afterCommit(() =>
        effect.type === "callEnded" ? call?.resolve(effect.result) : call?.reject(effect.error),
      );
    }
  }
}
