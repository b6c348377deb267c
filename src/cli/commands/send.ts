import type { Client } from "../../client/index.js";
import { isConnectionLost } from "../../client/link/transport.js";
import type { ResultOf } from "../../protocol/generated/types.js";
import { DeliveryEnd } from "../control/delivery-end.js";
import { adviceFor, lastAnswer, lookUntil, needsPerson, outcomeOf, WaitExit } from "../control/outcome.js";
import { readPrompt } from "../control/prompt.js";
import { withSessions } from "../control/runtime.js";
import { runtimeSource } from "../control/source.js";
import type { ControlOptions } from "../declare/shared.js";
import { indented } from "../output/format.js";
import { print, printJson, tell } from "../output/print.js";

interface Options extends ControlOptions {
  steer?: boolean;
  wait?: boolean;
}

type Deliver = () => Promise<ResultOf<"deliver">>;

async function sendAndWait(
  client: Client,
  sessionId: string,
  deliver: Deliver,
  options: Options & { id: string },
): Promise<void> {
  const source = runtimeSource(client);
  const end = await DeliveryEnd.from(source, sessionId);
  const { deliveryId } = await deliver();
  const outcome = await lookUntil(
    source,
    { sessionIds: [sessionId] },
    () => end.catchUp(deliveryId).then(() => outcomeOf(source, sessionId)),
    (seen) => end.stopReason !== undefined || needsPerson(seen),
  ).catch((error: unknown) => {
    if (!isConnectionLost(error)) throw error;
  });
  if (!outcome) {
    // Exit code 1 would have a script send the prompt again.
    process.exitCode = WaitExit.needsPerson;
    if (options.json) await printJson({ sessionId, deliveryId, stopReason: null, output: null, usage: null });
    return tell(
      `the runtime has gone. The prompt is stored, so do not repeat it; see \`acp-runtime show ${options.id}\``,
    );
  }
  await end.catchUp(deliveryId);
  const { stopReason = null, turn } = end;
  const output = turn ? await lastAnswer(source, sessionId, turn.sequence) : null;
  const isStuck = needsPerson(outcome) && (stopReason === null || stopReason === "interrupted");
  process.exitCode = isStuck ? WaitExit.needsPerson : stopReason === "end_turn" ? WaitExit.ended : WaitExit.failed;
  if (options.json) await printJson({ sessionId, deliveryId, stopReason, output, usage: turn?.usage ?? null });
  else if (output) await print(`${indented(output, "")}\n`);
  if (isStuck) tell(`${options.id} ${await adviceFor(source, outcome, options.id)}`);
  else if (stopReason === "withdrawn") tell("the prompt was withdrawn before its turn");
  else if (stopReason !== "end_turn") tell(`the turn ended as ${stopReason}${turn?.error ? `: ${turn.error}` : ""}`);
}

export async function send(id: string, words: string[], options: Options): Promise<void> {
  const text = await readPrompt(words, 'send needs a prompt, as in: acp-runtime send 3f2a "now the docs"');
  await withSessions([id], options, async (client, [sessionId = ""]) => {
    const mode = options.steer ? "steer" : "followUp";
    const deliver: Deliver = async () => {
      const receipt = await client.call("deliver", { sessionId, prompt: [{ type: "text", text }], mode, shared: true });
      if (options.steer && receipt.turnState === "queued") {
        tell("the agent cannot be steered, so its running turn is cancelled and this prompt runs next");
      }
      return receipt;
    };
    if (options.wait) return sendAndWait(client, sessionId, deliver, { ...options, id });
    const receipt = await deliver();
    await (options.json ? printJson({ sessionId, ...receipt }) : print(`${receipt.turnState}\n`));
  });
}
