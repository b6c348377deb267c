// Turns an agent's stdout into frames, and its stderr and noise into lines for hosts.
import { acpFailure } from "../../protocol/acp.js";
import { AgentLineReader, type AgentMessage, type AgentOutput } from "../../protocol/agent-line.js";
import { ErrorCode } from "../../protocol/errors.js";
import { NOTE_PREFIX, RUNTIME_ACTOR } from "../../protocol/frame.js";
import {
  FRAME_DEPTH_LIMIT,
  FRAME_SIZE_LIMIT,
  KIB,
  MAX_FRAME_BYTES,
  MAX_STDERR_LINE_BYTES,
} from "../../protocol/limits.js";
import { LineSplitter } from "../../protocol/lines.js";
import type { Agent } from "../agents/agent.js";
import { transmit } from "../agents/recording.js";
import type { Clock } from "../clock.js";
import type { Committer } from "../commit/committer.js";
import type { Observer } from "../observer.js";
import type { Inbound } from "./inbound.js";
import type { Responses } from "./responses.js";

/** The most that Node reads from a pipe at once, so a read of this size means that more is waiting. */
const FULL_READ_BYTES = 64 * KIB;
const STDERR_TAIL_CHARACTERS = 4 * KIB;
/** Read past the limit, so that a secret which lies across the cut is still known for one. */
const STDERR_READ_BYTES = MAX_STDERR_LINE_BYTES + 8 * KIB;
const CUT_MARK = " [cut at 64 KiB]";

function cut(line: string, isLonger: boolean): string {
  if (!isLonger && Buffer.byteLength(line) <= MAX_STDERR_LINE_BYTES) return line;
  const bytes = Buffer.from(line.slice(0, MAX_STDERR_LINE_BYTES)).subarray(0, MAX_STDERR_LINE_BYTES - CUT_MARK.length);
  // In streaming mode the decoder holds back half a character.
  return new TextDecoder().decode(bytes, { stream: true }) + CUT_MARK;
}

interface Dependencies {
  committer: Pick<Committer, "isFull" | "expectMore">;
  clock: Clock;
  observer: Pick<Observer, "onStderr">;
  inbound: Pick<Inbound, "receive">;
  responses: Responses;
}

export class Pipes {
  readonly #reader = new AgentLineReader((output) => this.#onOutput(output));
  /** Trimmed only now and then, since a flood has many lines. */
  #stderrTail = "";
  #hadNoise = false;
  /** After a frame past the limits, what follows would be a record with a hole in it. */
  #isBroken = false;

  readonly #stdout = new LineSplitter(
    { onLine: (line) => this.#reader.read(line), onOverflow: () => this.#break(FRAME_SIZE_LIMIT) },
    MAX_FRAME_BYTES,
  );

  readonly #stderr = new LineSplitter(
    { onLine: (line) => this.#onStderrLine(line, false), onOverflow: (head) => this.#onStderrLine(head, true) },
    STDERR_READ_BYTES,
    STDERR_READ_BYTES,
  );

  constructor(
    private readonly agent: Agent,
    private readonly dependencies: Dependencies,
  ) {}

  /** The end of its stderr, masked again, since a secret may have become known after it was printed. */
  get stderrTail(): string {
    return this.agent.mask.text(this.#stderrTail.slice(-STDERR_TAIL_CHARACTERS)).trim().toWellFormed();
  }

  onStdout(chunk: Buffer): void {
    const { agent } = this;
    const { committer, clock } = this.dependencies;
    this.#hadNoise = false;
    this.#stdout.push(chunk);
    this.#reader.flush();
    if (chunk.length < FULL_READ_BYTES && !committer.isFull) return;
    // Node reads many chunks from one pipe before it looks at the next, so a flood has to step back.
    agent.hold(this);
    // Other sessions' frames must not wait for more noise.
    if (!this.#hadNoise) committer.expectMore();
    clock.soon(() => agent.release(this));
  }

  onStderr(chunk: Buffer): void {
    this.#stderr.push(chunk);
  }

  /** Takes the last lines, which may lack their newline. */
  end(): void {
    this.#stdout.end();
    this.#reader.flush();
    this.#stderr.end();
  }

  #onOutput(output: AgentOutput): void {
    if (this.#isBroken) return;
    if (output.kind === "too_deep") this.#break(FRAME_DEPTH_LIMIT);
    else if (output.kind === "noise") this.#onNoise(output.line);
    else if (output.kind === "response") this.dependencies.responses.receive(this.agent, output);
    else if ((output.message.method as string).startsWith(NOTE_PREFIX)) this.#onForgery(output);
    else this.dependencies.inbound.receive(this.agent, output);
  }

  #onForgery({ kind, line, message }: AgentMessage): void {
    this.#onNoise(line);
    const failure = acpFailure(message.id, { code: ErrorCode.unknownMethod, message: "Method not found" });
    if (kind === "request") transmit(this.agent, { message: failure, actor: RUNTIME_ACTOR });
  }

  #onNoise(text: string): void {
    this.#hadNoise = true;
    const line = cut(this.agent.mask.text(text.slice(0, STDERR_READ_BYTES)), text.length > STDERR_READ_BYTES);
    this.dependencies.observer.onStderr({ type: "stderr", agentId: this.agent.id, line, stream: "stdout" });
  }

  #onStderrLine(text: string, isLonger: boolean): void {
    const line = cut(this.agent.mask.text(text), isLonger);
    const tail = `${this.#stderrTail}\n${line}`;
    this.#stderrTail = tail.length > 2 * STDERR_TAIL_CHARACTERS ? tail.slice(-STDERR_TAIL_CHARACTERS) : tail;
    this.dependencies.observer.onStderr({ type: "stderr", agentId: this.agent.id, line });
  }

  #break(limit: string): void {
    this.#reader.flush();
    this.#isBroken = true;
    this.agent.stop({ cause: "fault", problem: limit });
  }
}
