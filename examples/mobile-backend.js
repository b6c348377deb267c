// Appends one notification to an outbox for each turn that ends, however it ends, and each request for a person.
// The outbox's last line is also the cursor, so a restart at any moment neither repeats nor loses one.
// Usage: ACP_RUNTIME_READ_TOKEN=... node examples/mobile-backend.js ws://HOST:PORT OUTBOX
import { appendFileSync, readFileSync } from "node:fs";
import { connect } from "acp-runtime/client";

const [url, outbox] = process.argv.slice(2);
const last = readFileSync(outbox, { encoding: "utf8", flag: "a+" }).trimEnd().split("\n").at(-1);
const runtime = await connect(url, { token: process.env.ACP_RUNTIME_READ_TOKEN });
const { journalId = runtime.info.journalId, cursor: after } = JSON.parse(last || "{}");
console.log(`watching ${url}`);

function notificationOf(change) {
  if (change.kind === "requestOpened") return { kind: "approval", text: change.title };
  if (change.error !== null) return { kind: "failed", text: change.error };
  return { kind: change.stopReason === "end_turn" ? "done" : change.stopReason, text: change.output };
}

for await (const change of runtime.changes({ after, journalId, kinds: ["turnEnded", "requestOpened"] })) {
  const { cursor, sessionId } = change;
  const line = JSON.stringify({ journalId, cursor, sessionId, ...notificationOf(change) });
  appendFileSync(outbox, `${line}\n`, { flush: true });
}
