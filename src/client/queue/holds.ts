// Why a waiting prompt gets no turn, as the error that its caller sees.
import { AcpErrorCode, agentError, ErrorCode, type RuntimeError, refusal } from "../../protocol/errors.js";
import type { HoldCause } from "../../protocol/generated/types.js";

/** The errors have the source and code that the prompt would have met, had it been sent now. */
export function holdError(sessionId: string, heldBecause: HoldCause): RuntimeError {
  const data = { heldBecause };
  switch (heldBecause) {
    case "budget":
      return refusal("budget_exceeded", `session ${sessionId} is over its budget; raise it with configureSession`);
    case "no_agent":
      return refusal("agent_exited", `the agent of session ${sessionId} exited before this prompt's turn`);
    case "sign_in":
      return agentError({ code: AcpErrorCode.authRequired, message: "Authentication required", data });
    case "usage_limit":
      return agentError({ code: ErrorCode.internal, message: "the turn before this prompt hit a usage limit", data });
  }
}

export const quiescingError = (): RuntimeError =>
  refusal("quiescing", "the runtime starts no further turn, since it is quiescing; restart it");
