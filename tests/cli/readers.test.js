import { once } from "node:events";
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { parseLines } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { waitFor } from "../support/wait.js";
import { CONTROL, json, output, recordSession, storedFrames } from "./recorded.js";

test.each(["v1", "v2"])("readers tell a %s session's story beside the runtime, as plain text", async (engine) => {
  const box = createSandbox();
  const host = await box.runtime();
  const { sessionId } = await recordSession(host, engine);
  const prefix = sessionId.slice(0, 8);

  const listed = (await host.call("listSessions")).sessions;
  expect(await json(box, "sessions")).toEqual(listed.map((row) => ({ ...row, owner: "" })));
  expect(await storedFrames(box, prefix, "--after", "2")).toEqual((await host.journal(sessionId)).slice(3));
  expect(await json(box, "show", prefix)).toEqual(await host.call("transcript", { sessionId }));

  const commands = [
    ["sessions"],
    ["show", prefix],
    ["search", "HELLO w"],
    ["export", prefix, "--format=markdown"],
    ["frames", prefix],
    ["export", prefix],
  ];
  const printed = await Promise.all(commands.map((args) => output(box, ...args)));
  for (const stdout of printed) expect(stdout).not.toMatch(CONTROL);
  const [table, shown, found, markdown] = printed;
  expect(table).toMatch(new RegExp(`^${prefix} +done +unread +${engine} .* Tidy up$`, "m"));
  expect(table.split("\n")[0].indexOf("TITLE")).toBe(table.split("\n")[1].indexOf("Tidy"));
  expect(shown).toContain("  Remove build  [completed]\n  approved by stdio (allow_once)\n  | gone");
  expect(found).toMatch(new RegExp(`^${prefix} .*\n  agent +Hello world`));
  expect(markdown).toContain("> heard: second");
});

test("a prefix must be unique, a whole id always is, and misuse exits with 2", async () => {
  const box = createSandbox();
  expect(await json(box, "sessions")).toEqual([]);
  expect(existsSync(box.data)).toBe(false);
  const host = await box.runtime();
  for (const sessionId of ["ab", "abc"]) await host.startSession("v1", { meta: { sessionId } });
  await host.call("configureSession", { sessionId: "abc", labels: { team: "a=b" } });

  expect(await output(box, "show", "ab")).toMatch(/^Session ab\n/);
  expect(await json(box, "sessions", "--label", "team=a=b")).toMatchObject([{ sessionId: "abc" }]);
  expect(await box.cli(["show", "a"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/ambiguous.*abc/s),
  });
  expect(await box.cli(["show", "z"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no session has the id z"),
  });
  const misuses = [
    ["show"],
    ["show", ""],
    ["frames", "ab", "--after", "x"],
    ["search", " "],
    ["replay", "ab", "--speed=-1"],
    ["prune"],
    ["prune", "--older-than", "500M"],
  ];
  for (const args of misuses) expect((await box.cli(args)).code, args.join(" ")).toBe(2);
});

test("after a crash, the open turn reads as interrupted before any runtime has started again", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  host.prompt(session, { permission: {} });
  await host.event("acpAgentRequest");
  expect(await output(box, "show", session.sessionId)).toContain("[waiting for approval]");
  await host.kill();

  expect(await json(box, "sessions")).toMatchObject([
    { state: "requires_action", interruption: "runtime restarted", agentId: null },
  ]);
  const { items } = await json(box, "show", session.sessionId);
  expect(items.at(-1)).toMatchObject({ toolCall: { status: "interrupted" }, decision: { outcome: "abandoned" } });
});

test("frames --follow gives each frame once, and a closed pipe ends a reader quietly", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  const follower = box.spawn(["frames", session.sessionId, "--follow"]);
  let followed = "";
  follower.stdout.setEncoding("utf8").on("data", (chunk) => (followed += chunk));
  await waitFor(() => followed);
  await host.prompt(session, { flood: 3000 });
  await waitFor(() => followed.includes("turnEnded") && followed.endsWith("\n"));
  expect(parseLines(followed)).toEqual(await host.journal(session.sessionId));

  const reader = box.spawn(["frames", session.sessionId]);
  await once(reader.stdout, "readable");
  reader.stdout.destroy();
  expect([await text(reader.stderr), (await reader.exited).code]).toEqual(["", 0]);
});

test("in Markdown, a message brings no HTML or image and cannot leave its quote", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await host.startSession();
  await host.prompt(session, { say: "<b>x</b> ![i](u) `a<b`\n```\n<kept>\n```\n<i>\n# Forged\n```" });
  expect(await output(box, "export", session.sessionId, "--format", "markdown")).toContain(
    "> \\<b>x\\</b> !\\[i](u) `a<b`\n> ```\n> <kept>\n> ```\n> \\<i>\n> # Forged\n> ```\n\n*turn ended",
  );
});
