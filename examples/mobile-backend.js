// Appends one notification to an outbox for each turn that ends, however it ends, and each request for a person.
// The outbox's last line is also the cursor, so a restart at any moment neither repeats nor loses one.
// Usage: ACP_RUNTIME_READ_TOKEN=... node examples/mobile-backend.js ws://HOST:PORT OUTBOX
import { appendFileSync, readFileSync } from "node:fs";
import { connect } from "acp-runtime/client";

const [url, outbox] = process.argv.slice(2);
const runtime = await connect(url, { token: process.env.ACP_RUNTIME_READ_TOKEN });
const append = (line) => appendFileSync(outbox, `${JSON.stringify(line)}\n`, { flush: true });

async function notifyAfter({ journalId, cursor: after }) {
  for await (const change of runtime.changes({ journalId, after, kinds: ["turnEnded", "requestOpened"] })) {
    const { cursor, sessionId } = change;
    const session = await runtime.call("getSession", { sessionId }).catch((failure) => failure);
    // A deleted session needs nobody, and a subagent's result is for its parent.
    if (session.reason === "unknown_session" || (change.kind === "turnEnded" && session.parentSessionId)) continue;
    const notify = (kind, text) => append({ journalId, cursor, sessionId, kind, text });
    if (change.kind === "requestOpened") notify("approval", change.title);
    else notify(change.error ? "failed" : "done", change.error ?? change.output);
  }
}

// With no cursor yet, or one that the runtime refuses, a `start` line marks that notifications go on from now.
for (let place = readFileSync(outbox, { encoding: "utf8", flag: "a+" }).trimEnd().split("\n").at(-1); ; place = "") {
  const { changeCursor } = await runtime.call("listSessions", { limit: 1 });
  const start = { journalId: runtime.info.journalId, cursor: changeCursor, kind: "start" };
  if (!place) append(start);
  console.log(`watching ${url}`);
  await notifyAfter(place ? JSON.parse(place) : start).catch((error) => {
    if (!["cursor_expired", "cursor_ahead", "journal_mismatch"].includes(error.reason)) throw error;
  });
}
