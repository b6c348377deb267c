// What the entries for Node and for browsers both export.
export { ErrorCode, RuntimeError } from "../protocol/errors.js";
export type * from "../protocol/generated/types.js";
export type { Client } from "./client.js";
export type { ReconnectOptions } from "./link/backoff.js";
export type { Session } from "./session/session.js";
export type * from "./types.js";
