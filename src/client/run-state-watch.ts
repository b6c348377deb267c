import type { RunState } from "../protocol/generated/types.js";
import { isActive } from "../protocol/run-states.js";
import type { Connection } from "./link/connection.js";
import { callListener } from "./link/emitter.js";
import type { Call } from "./link/link.js";
import { ignore } from "./link/transport.js";
import type { RunStateChange, RunStateWatch } from "./types.js";

const withoutActivity = (session: RunState | undefined): string => JSON.stringify({ ...session, lastActivityAt: 0 });

/** A snapshot, kept current by `runState` events and taken again whenever some may have been missed. */
class Watch implements RunStateWatch {
  readonly sessions = new Map<string, RunState>();
  /** For each snapshot on its way, the latest events since it was asked for. */
  readonly #overlays = new Set<Map<string, RunState>>();
  readonly #disposers: (() => void)[];
  #journalId: string;
  #isClosed = false;

  constructor(
    private readonly connection: Connection,
    private readonly onChange: (change: RunStateChange) => void,
  ) {
    this.#journalId = connection.info.journalId;
    connection.restorers.add(this.load);
    this.#disposers = [
      () => connection.restorers.delete(this.load),
      connection.on("runState", ({ session }) => this.#onEvent(session)),
      connection.on("lagged", () => this.load(connection.call).catch(ignore)),
    ];
  }

  readonly load = async (call: Call): Promise<void> => {
    const overlay = new Map<string, RunState>();
    this.#overlays.add(overlay);
    const listed = await call("runStates", {}).finally(() => this.#overlays.delete(overlay));
    const snapshot = new Map(listed.map((session) => [session.sessionId, session]));
    for (const [sessionId, session] of overlay) {
      if (session.version >= (snapshot.get(sessionId)?.version ?? 0)) snapshot.set(sessionId, session);
    }
    const sameJournal = this.#journalId === this.connection.info.journalId;
    this.#journalId = this.connection.info.journalId;
    for (const sessionId of [...this.sessions.keys()]) {
      if (!sameJournal || !snapshot.has(sessionId)) this.#set(sessionId, undefined);
    }
    for (const [sessionId, session] of snapshot) this.#set(sessionId, session);
  };

  close(): void {
    this.#isClosed = true;
    for (const dispose of this.#disposers) dispose();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #onEvent(session: RunState): void {
    const { sessionId, version } = session;
    for (const overlay of this.#overlays) overlay.set(sessionId, session);
    // An event may trail a snapshot that is newer than it.
    if (this.#overlays.size === 0 && version >= (this.sessions.get(sessionId)?.version ?? 0)) {
      this.#set(sessionId, session);
    }
  }

  #set(sessionId: string, session: RunState | undefined): void {
    if (this.#isClosed) return;
    const previous = this.sessions.get(sessionId);
    const current = session && isActive(session) ? session : undefined;
    if (current) this.sessions.set(sessionId, current);
    else this.sessions.delete(sessionId);
    if (withoutActivity(current) !== withoutActivity(previous)) {
      callListener(this.onChange, { sessionId, current, previous });
    }
  }
}

export async function watchRunStates(
  connection: Connection,
  onChange: (change: RunStateChange) => void,
): Promise<RunStateWatch> {
  const watch = new Watch(connection, onChange);
  try {
    await watch.load(connection.call);
    return watch;
  } catch (error) {
    watch.close();
    throw error;
  }
}
