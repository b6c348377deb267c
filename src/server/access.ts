// Who may do what. A listener finds out who is calling, and only this file says what follows from that.
import { refusal, unknownMethod } from "../protocol/errors.js";
import { METHOD_ACCESS } from "../protocol/generated/access.js";
import type { MethodName } from "../protocol/generated/types.js";

export interface Principal {
  /** It is the runtime's parent, or can open its socket, and so could signal the process anyway. */
  readonly isLocal: boolean;
  readonly isReadOnly: boolean;
}

export const LOCAL_USER: Principal = { isLocal: true, isReadOnly: false };
export const FULL_TOKEN: Principal = { isLocal: false, isReadOnly: false };
export const READ_TOKEN: Principal = { isLocal: false, isReadOnly: true };

/** Throws unless `name` is a method that the principal may call. What a method needs is `x-access` in its schema. */
export function authorize({ isLocal, isReadOnly }: Principal, name: string): asserts name is MethodName {
  const access = Object.hasOwn(METHOD_ACCESS, name) ? METHOD_ACCESS[name as MethodName] : undefined;
  if (!access || (access === "local" && !isLocal)) throw unknownMethod(name);
  if (isReadOnly && access !== "read") {
    throw refusal("read_only", `the read token does not allow ${name}; connect with the full token`);
  }
}

/** `wire`, `stderr` and `stderrTail` may hold secrets that redaction does not know of. */
export const seesDiagnostics = ({ isReadOnly }: Principal): boolean => !isReadOnly;
