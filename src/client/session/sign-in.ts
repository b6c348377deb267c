// Lets a person choose among an agent's ways to sign in, and tries again until the agent is content.
import { Acp, abilitiesOf } from "../../protocol/acp.js";
import { isAgentRefusal, needsSignIn } from "../../protocol/agent-failures.js";
import type { RuntimeError } from "../../protocol/errors.js";
import { refusal } from "../../protocol/errors.js";
import type { JsonObject } from "../../protocol/generated/types.js";
import { asString } from "../../protocol/json.js";
import { signInMethodsOf } from "../../protocol/sign-ins.js";
import type { Call } from "../link/link.js";
import type { SignInHandler, SignInMethod } from "../types.js";

/** A handler that asks no person would give the same answer for ever. */
const MAX_ATTEMPTS = 5;

export interface SignInTarget<Result> {
  call: Call;
  agentId: string;
  owner: string | undefined;
  /** After a sign-in in a terminal, since an agent reads its credentials at its start. */
  restart(): Promise<unknown>;
  /** What the sign-in was wanted for. */
  goOn(): Promise<Result>;
}

function methodsOf({ call, agentId, owner }: SignInTarget<unknown>, handshake: JsonObject): Promise<SignInMethod[]> {
  return Promise.all(
    signInMethodsOf(handshake).map(async ({ terminal: _, ...method }) => ({
      ...method,
      name: asString(method.name) ?? method.id,
      ...(method.type === "terminal" && {
        terminal: await call("signInCommand", { agentId, owner, methodId: method.id }),
      }),
    })),
  );
}

/** `error` is the failure that asked for it, which is thrown if the handler gives up. */
export async function signIn<Result>(
  target: SignInTarget<Result>,
  handler: SignInHandler,
  error?: RuntimeError,
): Promise<Result> {
  const { call, agentId, owner } = target;
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const handshake = await call("initialize", { agentId, owner });
    const methods = await methodsOf(target, handshake);
    const choice = await handler({ methods, error, attempt });
    if (choice === null || choice === undefined) break;
    const { id, meta } = typeof choice === "string" ? { id: choice, meta: undefined } : choice;
    const chosen = methods.find((method) => method.id === id);
    if (!chosen) {
      throw new TypeError(
        `the sign-in ${JSON.stringify(id)} is none of ${JSON.stringify(methods.map((one) => one.id))}`,
      );
    }
    const method = abilitiesOf(handshake).protocolVersion >= 2 ? Acp.login : Acp.authenticate;
    let isSignedIn = false;
    try {
      if (chosen.terminal) await target.restart();
      else await call("acpRequest", { agentId, owner, method, params: { methodId: id, _meta: meta } });
      isSignedIn = true;
      return await target.goOn();
    } catch (failure) {
      if (!isAgentRefusal(failure) || (isSignedIn && !needsSignIn(failure))) throw failure;
      error = failure;
    }
  }
  throw error ?? refusal("auth_required", "the sign-in was given up");
}
