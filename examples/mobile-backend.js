// Appends one notification to an outbox for each session that is done and each approval that waits.
// The outbox is also the memory of what was sent, so a restart at any moment neither repeats nor loses one.
// Usage: ACP_RUNTIME_READ_TOKEN=... node examples/mobile-backend.js ws://HOST:PORT OUTBOX
import { appendFileSync, readFileSync } from "node:fs";
import { connect } from "acp-runtime/client";

const [url, outbox] = process.argv.slice(2);
const lines = readFileSync(outbox, { encoding: "utf8", flag: "a+" }).split("\n").filter(Boolean);
const sent = new Set(lines.map((line) => JSON.parse(line).key));
const runtime = await connect(url, { token: process.env.ACP_RUNTIME_READ_TOKEN });

/** `serial` is a run state's version or a request's sequence. Neither is ever reused in a session. */
function notify(kind, sessionId, serial, text) {
  const key = [runtime.info.journalId, sessionId, kind, serial].join("/");
  if (sent.has(key)) return;
  sent.add(key);
  appendFileSync(outbox, `${JSON.stringify({ key, kind, sessionId, text })}\n`, { flush: true });
}

// It gives no answer, so the request stays open for a person.
const onPermission = ({ sessionId, sequence, toolCall }) => notify("approval", sessionId, sequence, toolCall.title);

async function listen(sessionId) {
  for (;;) {
    await runtime.whenConnected();
    try {
      return await runtime.openSession(sessionId, { shared: true, onPermission });
    } catch (error) {
      if (error.reason === "unknown_session") return undefined;
      if (error.code !== -32001) throw error;
    }
  }
}

const live = new Map();
await runtime.watchRunStates(({ sessionId, current }) => {
  if (current?.state === "done") notify("done", sessionId, current.version, current.title);
  if (current?.agentId && !live.has(sessionId)) live.set(sessionId, listen(sessionId));
  if (!current?.agentId) {
    live.get(sessionId)?.then((session) => session?.close());
    live.delete(sessionId);
  }
});
console.log(`watching ${url}`);
