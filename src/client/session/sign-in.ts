// Lets a person choose among an agent's ways to sign in, and tries again until the agent is content.
import { abilitiesOf } from "../../protocol/acp.js";
import { isAgentRefusal, needsSignIn } from "../../protocol/agent-failures.js";
import type { RuntimeError } from "../../protocol/errors.js";
import { handedOff, refusal } from "../../protocol/errors.js";
import type { JsonObject, ParamsOf, ResultOf } from "../../protocol/generated/types.js";
import { asString } from "../../protocol/json.js";
import { loginMethod, signInMethodsOf } from "../../protocol/sign-ins.js";
import type { Call } from "../link/link.js";
import type { SignInHandler, SignInMethod } from "../types.js";
import type { Tracker } from "./tracker.js";

/** A handler that asks no person would give the same answer for ever. */
const MAX_ATTEMPTS = 5;

type Choice = NonNullable<ParamsOf<"recover">["signIn"]>;

interface SignInTarget<Result> {
  methods(): Promise<SignInMethod[]>;
  /** With `isDone`, a person has run it in a terminal. */
  apply(choice: Choice, isDone: boolean): Promise<unknown>;
  /** What the sign-in was wanted for. */
  goOn(): Promise<Result>;
}

function methodsOf(
  call: Call,
  address: Omit<ParamsOf<"signInCommand">, "methodId">,
  handshake: JsonObject | null | undefined,
): Promise<SignInMethod[]> {
  return Promise.all(
    signInMethodsOf(handshake).map(async ({ terminal: _, ...method }) => ({
      ...method,
      name: asString(method.name) ?? method.id,
      ...(method.type === "terminal" && { terminal: await call("signInCommand", { ...address, methodId: method.id }) }),
    })),
  );
}

/** `restart` follows a sign-in in a terminal, since an agent reads its credentials at its start. */
export function onAgent(
  call: Call,
  agent: { agentId: string; owner: string | undefined },
  restart: () => Promise<unknown>,
): Omit<SignInTarget<unknown>, "goOn"> {
  return {
    methods: async () => methodsOf(call, agent, await call("initialize", agent)),
    async apply({ methodId, meta }, isDone) {
      if (isDone) return restart();
      const method = loginMethod(abilitiesOf(await call("initialize", agent)).protocolVersion);
      return call("acpRequest", { ...agent, method, params: { methodId, _meta: meta } });
    },
  };
}

/** `error` is the failure that asked for it, which is thrown if the handler gives up. */
export async function signIn<Result>(
  target: SignInTarget<Result>,
  handler: SignInHandler,
  error?: RuntimeError,
): Promise<Result> {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const methods = await target.methods();
    const choice = await handler({ methods, error, attempt });
    if (choice === null || choice === undefined) break;
    const { id, meta } = typeof choice === "string" ? { id: choice, meta: undefined } : choice;
    const chosen = methods.find((method) => method.id === id);
    if (!chosen) {
      throw new TypeError(
        `the sign-in ${JSON.stringify(id)} is none of ${JSON.stringify(methods.map((one) => one.id))}`,
      );
    }
    let isSignedIn = false;
    try {
      await target.apply({ methodId: id, meta }, chosen.terminal !== undefined);
      isSignedIn = true;
      return await target.goOn();
    } catch (failure) {
      if (!isAgentRefusal(failure) || (isSignedIn && !needsSignIn(failure))) throw failure;
      error = failure;
    }
  }
  throw error ?? refusal("auth_required", "the sign-in was given up");
}

interface SessionCalls {
  get(): Promise<ResultOf<"getSession">>;
  recover(options: { signIn: Choice | undefined }): Promise<ResultOf<"recover">>;
  stop(): Promise<void>;
}

/** On the session's agent if it can be had, and otherwise as part of the recovery that gives it one. */
export async function signInSession(tracker: Tracker, session: SessionCalls, handler: SignInHandler): Promise<void> {
  const { sessionId, connection, actor } = tracker;
  const { call } = connection;
  const { owner } = actor;
  const wake = async (choice?: Choice): Promise<string> => {
    const recovered = await session.recover({ signIn: choice });
    if (recovered.sessionId !== sessionId) throw handedOff(sessionId, recovered.sessionId);
    return recovered.agentId;
  };
  const storedMethods = async (): Promise<SignInMethod[]> => {
    const [{ engine }, engines] = await Promise.all([session.get(), call("engines", {})]);
    return methodsOf(call, { sessionId, owner }, engines.find((one) => one.engine === engine)?.capabilities);
  };
  const goOn = async (): Promise<void> => {};
  const whileAsleep = { methods: storedMethods, apply: wake, goOn };
  if (actor.shared && (await session.get()).owner === "") {
    // Only an owner may sign in a live agent, and anyone the next one.
    await session.stop();
    return signIn(whileAsleep, handler);
  }
  await wake().then(
    (agentId) => signIn({ ...onAgent(call, { agentId, owner }, () => session.stop()), goOn }, handler),
    (error: RuntimeError) => {
      if (!needsSignIn(error)) throw error;
      return signIn(whileAsleep, handler, error);
    },
  );
}
