// The methods that are about a connection, whether a runtime or a bare journal is behind it.
import type { ParamsOf, ResultOf } from "../protocol/generated/types.js";
import { PROTOCOL, VERSION } from "../protocol/identity.js";
import type { ConnectionMethod } from "../runtime/methods/handlers.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Connection } from "./connection.js";

export type ConnectionHandlers = {
  [Name in Exclude<ConnectionMethod, "shutdown">]: (
    params: ParamsOf<Name>,
    connection: Connection,
    actor: string,
  ) => ResultOf<Name>;
};

export const connectionMethods = (source: Pick<Runtime, "journalId" | "openCursor">): ConnectionHandlers => ({
  info(_, { principal }, connection) {
    const { journalId } = source;
    const readOnly = principal.isReadOnly;
    return { version: VERSION, protocol: PROTOCOL, journalId, pid: process.pid, connection, readOnly };
  },
  subscribe({ events, sessions }, connection) {
    connection.subscribe(events, sessions);
    return null;
  },
  follow(params, { following }) {
    const cursor = source.openCursor(params);
    following.follow(params.sessionId, cursor, params.afterSequence ?? -1);
    return { lastSequence: cursor.lastSequence };
  },
  unfollow({ sessionId }, { following }) {
    following.unfollow(sessionId);
    return null;
  },
});
