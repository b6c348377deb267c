import type { JsonObject } from "../protocol/generated/types.js";
import { asArray, asNumber, asObject } from "../protocol/json.js";

/** For a sign-in in a terminal, the editor runs our command again with the method's arguments appended. */
function throughUs(method: unknown, signInArgs: string[]): unknown {
  const { type, args } = asObject(method);
  return type === "terminal" ? { ...asObject(method), args: [...signInArgs, ...asArray(args)] } : method;
}

/** The agent's handshake, with what the endpoint adds. Version 2 has listing and resuming as its baseline. */
export function advertise(handshake: JsonObject, signInArgs: string[]): JsonObject {
  const { protocolVersion, authMethods, agentCapabilities } = handshake;
  const methods = Array.isArray(authMethods) && { authMethods: authMethods.map((one) => throughUs(one, signInArgs)) };
  if ((asNumber(protocolVersion) ?? 1) >= 2) return { ...handshake, ...methods };
  const own = asObject(agentCapabilities);
  const sessionCapabilities = { ...asObject(own.sessionCapabilities), list: {} };
  return { ...handshake, ...methods, agentCapabilities: { ...own, loadSession: true, sessionCapabilities } };
}
