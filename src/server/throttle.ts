// An owner that is behind but still reading slows its agents down, and so loses nothing.
import { KIB, MIB } from "../protocol/limits.js";
import { READ_EVERY_MS } from "../protocol/stopwatch.js";
import type { ObservedAgent } from "../runtime/observer.js";
import { type Outbox, STALLED_AFTER_MS } from "./outbox.js";

const HOLD_ABOVE_BYTES = MIB;
const RELEASE_BELOW_BYTES = 256 * KIB;

export class Throttle {
  readonly #held = new Set<ObservedAgent>();
  #stallTimer: NodeJS.Timeout | undefined;

  constructor(private readonly outbox: Outbox) {}

  consider(agent: ObservedAgent): void {
    if (this.outbox.bytes.event <= HOLD_ABOVE_BYTES || this.outbox.stalledMs >= STALLED_AFTER_MS) return;
    this.#held.add(agent);
    agent.hold(this);
    if (!this.#stallTimer) this.#watchForStall();
  }

  onProgress(): void {
    if (this.#held.size > 0 && this.outbox.bytes.event < RELEASE_BELOW_BYTES) this.releaseAll();
  }

  releaseAll(): void {
    clearTimeout(this.#stallTimer);
    this.#stallTimer = undefined;
    for (const agent of this.#held) agent.release(this);
    this.#held.clear();
  }

  #watchForStall(): void {
    if (this.outbox.stalledMs >= STALLED_AFTER_MS) this.releaseAll();
    else this.#stallTimer = setTimeout(() => this.#watchForStall(), READ_EVERY_MS);
  }
}
