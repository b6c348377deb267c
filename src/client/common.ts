// What the entries for Node and for browsers both export.
export { needsSignIn } from "../protocol/agent-failures.js";
export { ErrorCode, messageOf, RuntimeError } from "../protocol/errors.js";
export type * from "../protocol/generated/types.js";
export { contentText } from "../transcript/content.js";
export type { AcpContent, AcpItem, AcpToolCall, AcpToolContent, AcpUpdate } from "./acp-types.js";
export type { Client } from "./client.js";
export type { ReconnectOptions } from "./link/backoff.js";
export { hasReason, isConnectionLost } from "./link/transport.js";
export type { Session } from "./session/session.js";
export type * from "./types.js";
