// The flags of `run` that stay with its session.
import type { Client } from "../../client/index.js";
import { inSettingOrder } from "../../runstate/options.js";
import type { RunOptions } from "./options.js";

export const optionValuesOf = ({ option, model, mode }: RunOptions): Record<string, string> => ({
  ...option,
  ...(model !== undefined && { model }),
  ...(mode !== undefined && { mode }),
});

/** Options come first, since only they can be refused. Labels are added to those that the session has. */
export async function applySettings(client: Client, sessionId: string, options: RunOptions): Promise<void> {
  const { label, title } = options;
  const session = await client.call("getSession", { sessionId });
  for (const [option, value] of inSettingOrder(session.options, optionValuesOf(options))) {
    await client.call("setOption", { sessionId, option, value });
  }
  if (label)
    await client.call("configureSession", { sessionId, labels: { ...session.labels, ...label }, shared: true });
  if (title !== undefined) await client.call("setSessionTitle", { sessionId, title });
}
