// An agent that does nothing but stream, so that what is measured is not its own work. A prompt's `_meta` says what.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { onLines } from "../../tests/support/frames.js";

const FRAMES_IN_A_WRITE = 200;
// Real prose, since a repeated word would flatter the journal's compression.
const WORDS = readFileSync(new URL("../../docs/protocol.md", import.meta.url), "utf8").match(/[a-z]+/gi);

const write = async (text) => process.stdout.write(text) || once(process.stdout, "drain");
const encode = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

async function stream(sessionId, { count, everyMs, randomBytesEach }) {
  const update = { sessionUpdate: "agent_message_chunk", messageId: "m", content: { type: "text", text: "@" } };
  const [before, after] = encode({ method: "session/update", params: { sessionId, update } }).split("@");
  const startedAt = performance.now();
  for (let sent = 0; sent < count; ) {
    if (everyMs) {
      await write(`${before}${process.hrtime.bigint()}${after}`);
      await sleep(startedAt + ++sent * everyMs - performance.now());
    } else if (randomBytesEach) {
      await write(`${before}${randomBytes(randomBytesEach).toString("base64")}${after}`);
      sent++;
    } else {
      let block = "";
      for (const end = Math.min(count, sent + FRAMES_IN_A_WRITE); sent < end; sent++) {
        block += `${before}${WORDS[(2 * sent) % WORDS.length]} ${WORDS[(2 * sent + 1) % WORDS.length]} ${after}`;
      }
      await write(block);
    }
  }
  return { stopReason: "end_turn" };
}

const METHODS = {
  initialize: () => ({ protocolVersion: 1 }),
  "session/new": () => ({ sessionId: randomUUID() }),
  "session/prompt": ({ sessionId, _meta }) => stream(sessionId, _meta),
};

process.stdout.setMaxListeners(0).on("error", () => process.exit());
process.stdin.on("end", () => process.exit());
onLines(process.stdin, async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) await write(encode({ id, result: await METHODS[method](params) }));
});
