// What the demo agent remembers between processes: one small private file a session.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isObject, tryParse } from "../protocol/json.js";

const MAX_SESSIONS = 100;
const MAX_ENTRIES = 200;
const MAX_ENTRY_CHARACTERS = 4096;
/** Ids come from the client and become file names, so only the form that this agent gives out is accepted. */
const SESSION_ID = /^[0-9a-f-]{36}$/;

export type ToolStatus = "pending" | "completed" | "failed";
export type MessageEntry = { kind: "user" | "agent"; id: string; text: string };
export type ToolEntry = { kind: "tool"; id: string; text: string; status: ToolStatus };
export type Entry = MessageEntry | ToolEntry;

export interface Conversation {
  sessionId: string;
  cwd: string;
  title: string | null;
  tokens: number;
  entries: Entry[];
}

export class Store {
  constructor(private readonly directory: string) {}

  read(sessionId: string): Conversation | undefined {
    if (!SESSION_ID.test(sessionId) || this.#savedAt(sessionId) === 0) return undefined;
    const stored = tryParse(readFileSync(this.#file(sessionId), "utf8"));
    return isObject(stored) && Array.isArray(stored.entries) ? (stored as unknown as Conversation) : undefined;
  }

  /** Replaces the file in one step, so that a kill leaves the old or the new one. */
  write(conversation: Conversation): void {
    const entries = conversation.entries
      .slice(-MAX_ENTRIES)
      .map((entry) => ({ ...entry, text: entry.text.slice(0, MAX_ENTRY_CHARACTERS) }));
    conversation.entries = entries;
    const file = this.#file(conversation.sessionId);
    mkdirSync(this.directory, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.new`, JSON.stringify(conversation), { mode: 0o600 });
    renameSync(`${file}.new`, file);
  }

  /** Latest first. */
  sessionIds(): string[] {
    if (!statSync(this.directory, { throwIfNoEntry: false })) return [];
    return readdirSync(this.directory)
      .flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? [])
      .filter((sessionId) => SESSION_ID.test(sessionId))
      .map((sessionId) => ({ sessionId, savedAt: this.#savedAt(sessionId) }))
      .sort((a, b) => b.savedAt - a.savedAt)
      .map(({ sessionId }) => sessionId);
  }

  /** Forgets the oldest sessions, leaving room for one more. */
  makeRoom(): void {
    for (const sessionId of this.sessionIds().slice(MAX_SESSIONS - 1)) rmSync(this.#file(sessionId), { force: true });
  }

  #savedAt(sessionId: string): number {
    return statSync(this.#file(sessionId), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  #file(sessionId: string): string {
    return join(this.directory, `${sessionId}.json`);
  }
}
