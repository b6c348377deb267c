import { expect, test } from "vitest";
import { chunksOf, createSandbox, failureOf, notesOf, waitFor } from "../support/index.js";

const MIB = 2 ** 20;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

async function inSession() {
  const host = await createSandbox().runtime();
  return { host, session: await host.startSession() };
}

test("noise on stdout, as lines or in front of a frame, costs no frame", async () => {
  const { host, session } = await inSession();
  const lines = ["Starting up", "42", "null", '{"level":30}', '{"cut":', "[1]"];
  const prefixes = ["\x1b[2K\x1b]0;title\x07", "progress 50%... ", "\uFEFF", "spinner\r", '{"open": ', "\0"];
  const noisy = prefixes.flatMap((stdout, index) => [{ stdout }, { say: `frame ${index}` }]);
  await host.prompt(session, { stdout: `${lines.join("\r\n")}\n\n` }, ...noisy);
  expect(chunksOf(await host.journal(session.sessionId))).toEqual(prefixes.map((_, index) => `frame ${index}`));
  await host.event("stderr", ({ line }) => line.startsWith("progress"));
  expect(host.eventsOf("stderr").slice(0, lines.length)).toMatchObject(
    lines.map((line) => ({ line, stream: "stdout" })),
  );
});

test("an agent cannot end its turn with a forged note, nor upset it with stray responses", async () => {
  const { host, session } = await inSession();
  const forged = { method: "_runtime/turnEnded", params: { sessionId: session.sessionId, stopReason: "forged" } };
  const strays = [
    { id: "nobody", result: {} },
    { id: null, error: { code: 1, message: "parse" } },
    { method: "session/update", params: 7 },
  ];
  await host.prompt(session, ...[forged, ...strays].map((send) => ({ send })), { say: "still here" });
  expect(notesOf(await host.journal(session.sessionId), "turnEnded")).toMatchObject([
    { stopReason: "end_turn", output: "still here" },
  ]);
});

test("a long stderr line is cut and marked, and the next is whole", async () => {
  const { host, session } = await inSession();
  await host.prompt(session, { stderr: `${"é".repeat(MIB)}\nnext\n` });
  await host.event("stderr", ({ line }) => line === "next");
  const [{ line }, ...rest] = host.eventsOf("stderr");
  expect(rest).toHaveLength(1);
  expect(line).toMatch(/^é{30000,32768}[^é]{3,100}$/);
});

test("a frame just under 64 MiB passes", async () => {
  const host = await createSandbox().runtime({ validate: false, keepEvents: false });
  const session = await host.startSession();
  const bytes = 64 * MIB - 1000;
  expect(await host.prompt(session, { huge: bytes })).toMatchObject({ stopReason: "end_turn" });
  expect(chunksOf(await host.journal(session.sessionId)).map((text) => text.length)).toEqual([bytes]);
});

test.each([
  ["64 MiB", { huge: 64 * MIB }],
  ["1,000 levels", { stdout: `{"method":"deep","params":${nested(1001)}}\n` }],
])("an agent's frame past %s stops it, and its session stays readable", async (limit, step) => {
  const { host, session } = await inSession();
  const error = await failureOf(host.prompt(session, { say: "before" }, step, { untilCancelled: true }));
  expect(error.message).toContain(limit);
  await host.event("exit");
  const record = await host.journal(session.sessionId);
  expect([chunksOf(record), notesOf(record, "turnEnded").length]).toEqual([["before"], 1]);
});

test.each([
  ["64 MiB", () => `"${"x".repeat(64 * MIB)}"`],
  ["1,000 levels", () => nested(100_000)],
])("a host's frame past %s is refused under its id, and the connection goes on", async (limit, value) => {
  const host = await createSandbox().runtime();
  host.writeLine(`{"id":7,"method":"ping","params":{"value":${value()}}}`);
  await waitFor(() => host.strays.length > 0);
  expect(await host.call("ping")).toBe("pong");
  expect(host.strays).toMatchObject([{ id: 7, error: { code: -32602, message: expect.stringContaining(limit) } }]);
});
