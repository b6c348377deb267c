// Why a waiting prompt gets no turn, as the error that its caller sees.
import { agentError, ErrorCode, type RuntimeError, refusal } from "../../protocol/errors.js";
import type { HoldCause } from "../../protocol/generated/types.js";

/** ACP's code for a missing sign-in. The runtime's own refusals have the same number. */
const AUTH_REQUIRED = -32000;

/** The errors have the source and code that the prompt would have met, had it been sent now. */
export function holdError(sessionId: string, heldBecause: HoldCause): RuntimeError {
  const data = { heldBecause };
  switch (heldBecause) {
    case "budget":
      return refusal("budget_exceeded", `session ${sessionId} is over its budget; raise it with configureSession`);
    case "no_agent":
      return refusal("agent_exited", `the agent of session ${sessionId} exited before this prompt's turn`);
    case "sign_in":
      return agentError({ code: AUTH_REQUIRED, message: "Authentication required", data });
    case "usage_limit":
      return agentError({ code: ErrorCode.internal, message: "the turn before this prompt hit a usage limit", data });
  }
}

export const handedOff = (sessionId: string, continuedBy: string): RuntimeError =>
  refusal("cannot_resume", `session ${sessionId} was handed off; go on in session ${continuedBy}`, { continuedBy });

export const quiescingError = (): RuntimeError =>
  refusal("quiescing", "the runtime starts no further turn, since it is quiescing; restart it");
