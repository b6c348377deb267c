import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nextCheck } from "../../src/store/archive/format.js";
import { parseLines, textPrompt } from "../support/frames.js";
import { createSandbox } from "../support/index.js";
import { json, output, recordSession, saved, storedFrames, storedIds } from "./recorded.js";

async function exported() {
  const box = createSandbox();
  const host = await box.runtime();
  const session = await recordSession(host, "v2", "the-session");
  const other = join(box.dir, "other");
  return { box, host, session, other, elsewhere: ["--data", other], text: await output(box, "export", "the") };
}

/** As another program that knows the format would write it. */
function rewritten(text, change) {
  let check = 0;
  const records = change(parseLines(text).map(({ check: _, ...record }) => record));
  return records
    .map((record) => {
      check = nextCheck(check, record);
      return JSON.stringify({ ...record, check });
    })
    .join("\n");
}

test("a copy is exact, has its agent's log, and importing it again changes nothing", async () => {
  const { box, host, elsewhere, text } = await exported();
  expect(text).toContain('\\"method\\":\\"initialize\\"');
  const resaved = saved(box, `\ufeff\r\n${text.replaceAll("\n", "\r\n\r\n")}`);
  expect(await json(box, "import", resaved, ...elsewhere)).toMatchObject({ outcome: "imported" });
  expect((await box.cli(["import", "-", ...elsewhere], { input: text })).stdout).toContain("unchanged");
  expect(await json(box, "import", resaved)).toMatchObject({ outcome: "unchanged" });

  expect(await storedFrames(box, "the", ...elsewhere)).toEqual(await host.journal("the-session"));
  expect(await output(box, "export", "the", ...elsewhere)).toBe(text);
  expect(await output(box, "verify", ...elsewhere)).toContain("ok");
});

test("a later export of the same session updates it, and a runtime carries it on", async () => {
  const { box, host, session, other, elsewhere, text } = await exported();
  await output(box, "import", saved(box, text), ...elsewhere);
  await host.prompt(session, { say: "third" });
  await host.call("stop", { agentId: session.agentId });
  expect(await json(box, "import", saved(box, await output(box, "export", "the")), ...elsewhere)).toMatchObject({
    outcome: "updated",
  });
  expect(await json(box, "import", saved(box, text), ...elsewhere)).toMatchObject({ outcome: "unchanged" });

  const second = await box.runtime({ env: { ACP_RUNTIME_DATA: other } });
  expect(await second.journal(session.sessionId)).toEqual(await host.journal(session.sessionId));
  await second.call("deliver", { sessionId: session.sessionId, prompt: textPrompt("fourth") });
  await second.event("acpNotification", ({ params }) => params.output === "heard: fourth");
  expect(await output(box, "verify", ...elsewhere)).toContain("ok");
});

test("a bad file is refused with its line and cause, and creates nothing", async () => {
  const { box, other, elsewhere, text } = await exported();
  const lines = text.trimEnd().split("\n");
  const edited = lines.findIndex((line) => line.includes("heard: second"));
  const cases = [
    ["", "the file is empty"],
    ["# A transcript\n", "line 1: it is not the header"],
    [text.replace('"version":1', '"version":2'), "line 1: the export has the newer version 2"],
    [lines.slice(0, -1).join("\n"), `line ${lines.length - 1}: the file was cut short`],
    [text.slice(0, -20), `line ${lines.length}: it is not a JSON object`],
    [`\n\n${text.replace("heard: second", "heard: Second")}`, `line ${edited + 3}: its checksum is wrong`],
    [lines.toSpliced(4, 1).join("\n"), "line 5: its checksum is wrong"],
    [text + text, `line ${lines.length + 1}: there is more after the end`],
    [rewritten(text, (records) => records.toSpliced(4, 1)), "line 5: frame 2 is missing"],
    [
      rewritten(text, (records) => records.with(3, { ...records[3], line: "{\n}" })),
      "line 4: its line is missing or not valid",
    ],
    [rewritten(text, (records) => records.with(1, { ...records[1], session: {} })), "line 2: its session.sessionId"],
  ];
  for (const [content, cause] of cases) {
    const refusal = await box.cli(["import", saved(box, content), ...elsewhere]);
    expect(refusal).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
  }
  expect(existsSync(other)).toBe(false);
});

test("import refuses beside a runtime and over another session, and restores a deleted one", async () => {
  const { box, host, session, text } = await exported();
  const different = rewritten(text, (records) => records.with(5, { ...records[5], recordedAt: 1 }));
  expect(await box.cli(["import", saved(box, different)])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("differs from frame 3"),
  });

  await host.call("stop", { agentId: session.agentId });
  const { version } = await host.call("getSession", session);
  await host.call("deleteSession", session);
  expect(await box.cli(["import", saved(box, text)])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`pid ${host.child.pid}`),
  });
  expect(await storedIds(box)).toEqual([]);

  await host.kill("SIGTERM");
  await output(box, "import", saved(box, text));
  expect((await json(box, "sessions"))[0].version).toBeGreaterThan(version);
  expect(await output(box, "verify")).toContain("ok");
});

test("a copy made in a turn arranges for nothing to run where it is imported", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const mcpServers = [{ name: "tools", command: "/bin/some-server", args: [], env: [] }];
  const session = await host.startSession("v1", { mcpServers });
  const { sessionId } = session;
  await host.call("configureSession", { sessionId, permissions: { allow: [{ kind: "execute" }] } });
  const gate = box.gate();
  host.prompt(session, gate.step);
  await gate.reached();
  await host.call("deliver", { sessionId, prompt: textPrompt("queued") });

  const other = join(box.dir, "other");
  await output(box, "import", saved(box, await output(box, "export", sessionId)), "--data", other);
  const second = await box.runtime({ env: { ACP_RUNTIME_DATA: other } });
  const copy = await second.call("getSession", { sessionId });
  expect(copy).toMatchObject({ state: "requires_action", interruption: "exported during a turn", queued: 0 });
  expect(copy.permissions).toEqual({});
  await expect(second.call("recover", { sessionId })).rejects.toMatchObject({ data: { reason: "launch_required" } });
  expect(await output(box, "verify", "--data", other)).toContain("ok");
});
