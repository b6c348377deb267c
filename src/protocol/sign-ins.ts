// The requests that choose an agent's account, and that a new process has to be sent again.
import { Acp } from "./acp.js";
import type { JsonObject } from "./generated/types.js";
import { asArray, asObject } from "./json.js";

/** A sign-in or a provider setting that an agent has accepted. */
export interface SignIn {
  /** What it sets, in words that are stored and shown. A later request for the same slot replaces it. */
  slot: string;
  method: string;
  params: JsonObject;
}

export const LOGIN_SLOT = "a sign-in";

export const isLogin = (method: string): boolean => method === Acp.authenticate || method === Acp.login;
export const loginMethod = (protocolVersion: number): string => (protocolVersion >= 2 ? Acp.login : Acp.authenticate);
export const isLogout = (method: string): boolean => method === Acp.logout || method === Acp.authLogout;

export function slotOf(method: string, { providerId }: JsonObject): string | undefined {
  if (isLogin(method) || isLogout(method)) return LOGIN_SLOT;
  return method === Acp.setProvider || method === Acp.disableProvider ? `the provider ${providerId}` : undefined;
}

/** Whether it brought a key or an address, rather than only chose among what the agent has stored. */
export function hasCredentials({ method, params }: Omit<SignIn, "slot">): boolean {
  const { methodId: _, _meta, ...rest } = params;
  return isLogin(method) ? Object.keys({ ...rest, ...asObject(_meta) }).length > 0 : method === Acp.setProvider;
}

/** The ways to sign in that a handshake offers, each with the `id` that version 2 calls `methodId`. */
export const signInMethodsOf = (handshake: unknown): (JsonObject & { id: string })[] =>
  asArray(asObject(handshake).authMethods)
    .map(asObject)
    .flatMap((method) => {
      const id = method.methodId ?? method.id;
      return typeof id === "string" ? { ...method, id } : [];
    });

export const terminalSignIn = (handshake: unknown, methodId: unknown): JsonObject | undefined =>
  signInMethodsOf(handshake).find(({ id, type }) => id === methodId && type === "terminal");

export const isTerminalSignIn = (handshake: unknown, { methodId }: JsonObject): boolean =>
  terminalSignIn(handshake, methodId) !== undefined;

/** The slots of the sign-ins for whose lack the runtime refused to wake a session. */
export function lackingSignIns(error: unknown): unknown[] {
  const { reason, data } = asObject(error);
  return reason === "launch_required" ? asArray(asObject(data).signIns) : [];
}
