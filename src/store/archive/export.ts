import type { JournalReader } from "../../journal/reader.js";
import { toSessionFrame } from "../../protocol/frame.js";
import { asArray } from "../../protocol/json.js";
import { EMPTY_CATALOG } from "../../runstate/catalog.js";
import type { Origin } from "../../runstate/origin.js";
import { afterRestart } from "../../runstate/restart.js";
import { Entries } from "../entries.js";
import { readFrames } from "../reading.js";
import type { StoredSession } from "../sessions.js";
import {
  type AgentRecord,
  EXPORT_FORMAT,
  EXPORT_VERSION,
  type ExportRecord,
  nextCheck,
  type PortableState,
  portableState,
  type SessionRecord,
} from "./format.js";
import type { Redactor } from "./redact/redactor.js";

type Log = Pick<StoredSession, "log" | "head">;

const rangeOf = ({ head: { firstSequence, nextSequence } }: Log) => ({ firstSequence, nextSequence });

/** The state that an imported copy has: on no agent. An open turn has no end among the frames, so it is not counted. */
function stateOfCopy({ state, head }: StoredSession): PortableState {
  const { turnsEnded, versionAtTurnEnd, lastStopReason } = state;
  const resting = { ...afterRestart(state, head.lastActivityAt), turnsEnded, versionAtTurnEnd, lastStopReason };
  if (state.turn && resting.interruption !== null) resting.interruption = "exported during a turn";
  return portableState(resting);
}

/** Whether it ran with more than its engine, and so must not be woken elsewhere as if it had not. */
function needsOwnLaunch({ launch, hadLaunchSecrets, hadMetaSecrets, signIns = [] }: Origin): boolean {
  const stored = launch.pinAccount ? [] : Object.keys(launch.storedEnv ?? {});
  return hadLaunchSecrets || hadMetaSecrets === true || [...(launch.args ?? []), ...stored, ...signIns].length > 0;
}

function sessionRecord(journal: JournalReader, session: StoredSession): SessionRecord {
  const { commands, configOptions, modes, models } = Entries.catalog.get(journal, session.log) ?? EMPTY_CATALOG;
  const origin = Entries.origin.get(journal, session.log);
  const agent = origin
    ? {
        agentId: origin.agentId,
        abilities: origin.abilities,
        hadLaunch: needsOwnLaunch(origin),
        hadMcpServers: origin.hadMcpSecrets || asArray(origin.openParams.mcpServers).length > 0,
      }
    : null;
  return {
    type: "session",
    ...rangeOf(session),
    session: stateOfCopy(session),
    offers: { commands, configOptions, modes, ...(models && { models }) },
    agent,
    ...(session.state.endedOnBudget && { endedOnBudget: true }),
    ...(session.state.isTitleFromHost && { isTitleFromHost: true }),
  };
}

function* records(journal: JournalReader, session: StoredSession, redactor?: Redactor): Generator<ExportRecord> {
  // All is looked up before the first yield, and so in the snapshot that `session` came from.
  const parts: [SessionRecord | AgentRecord, Log][] = [[sessionRecord(journal, session), session]];
  for (const log of Entries.link.all(journal, session.log).sort((first, second) => first - second)) {
    const [head, header] = [journal.head(log), Entries.agent.get(journal, log)];
    if (head && header)
      parts.push([
        { type: "agent", ...rangeOf({ log, head }), ...header },
        { log, head },
      ]);
  }
  yield { type: "header", format: EXPORT_FORMAT, version: EXPORT_VERSION };
  for (const [record, log] of parts) {
    yield redactor?.record(record) ?? record;
    const read = () => readFrames(journal, log);
    for (const frame of redactor?.frames(read) ?? read()) {
      yield { type: "frame", kind: frame.kind, ...toSessionFrame(frame), ...(frame.aside && { aside: true }) };
    }
  }
  yield { type: "end" };
}

/** The lines of a session's export, as values. */
export function* exportSession(
  journal: JournalReader,
  session: StoredSession,
  redactor?: Redactor,
): Generator<ExportRecord & { check: number }> {
  let check = 0;
  for (const record of records(journal, session, redactor)) {
    check = nextCheck(check, record);
    yield Object.assign(record, { check });
  }
}
