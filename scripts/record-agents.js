// Makes tests/fixtures/data/recordings again. After `npm run build`: node scripts/record-agents.js [AGENT]...
import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { Conversation } from "../tests/agents/harness/conversation.js";
import { selectedAgents } from "../tests/agents/harness/index.js";
import { CACHE } from "../tests/agents/harness/install.js";
import { AFTER_RESUME, BEFORE_RESUME, RECORDED, recordingOf } from "../tests/fixtures/recordings.js";
import { Sandbox } from "../tests/support/sandbox.js";

// An export has checksums and cannot be cleaned afterwards, so its paths are neutral from the start.
const HOME = "/tmp/example";
const PROJECT = `${HOME}/project`;

async function record(box, engine) {
  // This fails if the directory exists, so only what is made here is removed.
  mkdirSync(HOME);
  box.defer(() => rmSync(HOME, { recursive: true }));
  mkdirSync(PROJECT);
  Object.assign(box, { home: HOME, cwd: PROJECT });
  const chat = await Conversation.open(box, { engine });
  await Promise.all([chat.prompt(BEFORE_RESUME.prompt, BEFORE_RESUME), chat.decide("allow_once")]);
  await chat.call("stop");
  await chat.startAgent();
  await chat.call("sessionLoad", { cwd: PROJECT });
  await chat.prompt(AFTER_RESUME.prompt, AFTER_RESUME);
  await chat.call("stop");

  const { code, stdout, stderr } = await box.cli(["export", chat.sessionId]);
  assert.equal(code, 0, stderr);
  for (const local of [box.dir, CACHE, homedir(), process.cwd(), process.execPath]) {
    assert(!stdout.includes(local), `the recording of ${engine} holds the local path ${local}`);
  }
  return stdout;
}

process.env.ACP_TEST_AGENTS = (process.argv.length > 2 ? process.argv.slice(2) : RECORDED).join(",");
for (const engine of selectedAgents()) {
  const box = new Sandbox();
  const recording = await record(box, engine).finally(() => box.close());
  mkdirSync(dirname(recordingOf(engine)), { recursive: true });
  writeFileSync(recordingOf(engine), recording);
  console.log(recordingOf(engine));
}
