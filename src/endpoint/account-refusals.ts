// The runtime's refusals to change a session's account, with the ways out that an editor has.
import { hasReason } from "../client/link/transport.js";
import { AcpErrorCode, agentError, refusal } from "../protocol/errors.js";
import { asArray, asObject } from "../protocol/json.js";
import { LOGIN_SLOT, lackingSignIns } from "../protocol/sign-ins.js";

const WAY_OUT = "or start `acp-runtime acp` with --switch-account";

export function forEditor(error: unknown): unknown {
  if (!hasReason(error, "launch_required")) return error;
  const [data, signIns] = [asObject(asObject(error).data), lackingSignIns(error)];
  if (signIns.includes(LOGIN_SLOT)) {
    const problem = "this session was signed in with a key or a gateway";
    const message = `Authentication required: ${problem}; sign in the same way, ${WAY_OUT}`;
    return agentError({ code: AcpErrorCode.authRequired, message });
  }
  if (!data.variables && signIns.length === 0) return error;
  const problem = data.variables ? `other values of ${asArray(data.variables).join(", ")}` : signIns.join(" and ");
  return refusal("launch_required", `this session last ran with ${problem}; set the same here, ${WAY_OUT}`, data);
}
