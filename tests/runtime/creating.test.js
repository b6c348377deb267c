// `createSession` makes a whole session or none.
import { describe, expect, test } from "vitest";
import {
  createSandbox,
  failureOf,
  IS_LINUX,
  invalid,
  processesIn,
  refused,
  steps,
  textPrompt,
  waitFor,
} from "./rig/index.js";

const create = (host, params) => host.call("createSession", { engine: "v1", cwd: host.cwd, ...params });
const changesOf = async (host, ...kinds) => (await host.call("changes", { kinds })).changes;
const turnEnds = (host, count) =>
  waitFor(async () => {
    const ends = await changesOf(host, "turnEnded");
    return ends.length >= count && ends;
  }, `${count} turns to end`);

async function expectNothingLeft(box, host) {
  expect([
    (await host.call("listSessions")).sessions,
    await host.call("agents"),
    (await host.call("changes")).changes,
  ]).toEqual([[], [], []]);
  if (IS_LINUX)
    await waitFor(() => processesIn(box.cwd).every((pid) => pid === host.child.pid), "the agent to be gone");
}

test.each(["v1", "v2"])(
  "on %s, the settings hold before the prompt, and the first change has the labels",
  async (engine) => {
    const box = createSandbox();
    const host = await box.runtime();
    const title = { update: { sessionUpdate: "session_info_update", title: "the agent's" } };
    const made = await create(host, {
      engine,
      title: "mine",
      labels: { team: "a" },
      budget: { maxCost: 5 },
      permissions: { deny: [{}] },
      options: { model: "large" },
      prompt: steps(title, { saySettings: true }, { permission: {} }),
    });
    const [{ deliveryId }] = await turnEnds(host, 1);
    expect(made).toEqual({ sessionId: expect.any(String), agentId: expect.any(String), cwd: box.cwd, deliveryId });
    expect(host.chunks(made.sessionId).join()).toMatch(/large.*reject_once/);
    expect(await host.call("getSession", made)).toMatchObject({ title: "mine", owner: "", budget: { maxCost: 5 } });
    expect((await host.call("changes")).changes[0]).toMatchObject({ kind: "sessionCreated", labels: { team: "a" } });
  },
);

test("the agent is offered no editor, its requests for one are refused, and it stops when idle after a prompt", async () => {
  const box = createSandbox();
  const host = await box.runtime();
  const made = await create(host, { launch: { idleTimeoutSeconds: 0.05 } });
  expect([made.deliveryId, box.received("initialize")[0].params.clientCapabilities]).toEqual([null, {}]);
  await host.call("deliver", { ...made, shared: true, prompt: steps({ request: { method: "fs/read_text_file" } }) });
  expect((await turnEnds(host, 1))[0].output).toContain("no editor is attached");
  await host.event("exit");
});

test("a key makes one session: at once, later, and after a crash, until that session is deleted", async () => {
  const box = createSandbox();
  let host = await box.runtime();
  const params = {
    key: "k",
    labels: { a: "1", b: "2" },
    prompt: textPrompt("go"),
    launch: { env: { TOKEN: "hunter22" } },
  };
  const [first, second, other] = [create(host, params), create(host, params), create(host, { key: "k" })];
  await refused(other, "key_conflict");
  const duplicate = { ...(await first), duplicate: true };
  expect(await second).toEqual(duplicate);
  await host.kill();
  host = await box.runtime();
  expect(await create(host, { ...params, owner: "window", labels: { b: "2", a: "1" } })).toEqual(duplicate);
  await refused(create(host, { ...params, launch: { env: { TOKEN: "another" } } }), "key_conflict");
  expect((await box.cli(["export", duplicate.sessionId])).stdout).not.toMatch(/creationKey|hunter22|paramsDigest/);
  await host.call("deleteSession", duplicate);
  expect(await create(host, { key: "k" })).not.toHaveProperty("duplicate");
});

const METHODS = ["initialize", "session/new", "session/set_config_option", "session/set_mode"];
const PARAMS = { engine: "mine", key: "k", options: { mode: "code", model: "large" }, prompt: textPrompt("go") };

describe.each(METHODS)("during %s", (method) => {
  test.each([
    ["a refusal", { fail: { message: "not today" } }, "not today"],
    ["the agent's death", { exit: 7 }, "code 7"],
  ])("%s leaves nothing, not even the key", async (_, step, cause) => {
    const box = createSandbox();
    box.engines.mine = box.engine({ on: { [method]: [step] } });
    const host = await box.runtime();
    expect((await failureOf(create(host, PARAMS))).message).toContain(cause);
    await expectNothingLeft(box, host);
    expect(await host.call("prune", { maxBytes: 1e9 })).toMatchObject({ bytesLeft: 0 });
    expect(await create(host, { key: "k" })).not.toHaveProperty("duplicate");
  });

  test("hosts see nothing, a kill leaves nothing, and the retry makes one session", async () => {
    const box = createSandbox();
    const gate = box.gate();
    box.engines.mine = box.engine({ on: { [method]: [gate.step] } });
    const killed = await box.runtime();
    create(killed, PARAMS).catch(() => {});
    await gate.reached();
    expect([(await killed.call("listSessions")).sessions, await killed.call("runStates")]).toEqual([[], []]);
    await killed.kill();
    const host = await box.runtime();
    await expectNothingLeft(box, host);
    for (const { params } of box.received("session/set_config_option"))
      expect(await host.journal(params.sessionId)).toEqual([]);
    gate.open();
    const { sessionId } = await create(host, PARAMS);
    await turnEnds(host, 1);
    expect((await host.call("listSessions")).sessions).toMatchObject([{ sessionId }]);
    expect(box.received("session/prompt").length).toBe(1);
  });
});

test("bad params name their cause, and leave nothing", async () => {
  const box = createSandbox();
  box.engines.locked = box.engine({ on: { "session/new": [{ fail: { code: -32000, message: "Sign in first" } }] } });
  const host = await box.runtime();
  await invalid(create(host, { cwd: "project" }), "absolute");
  await invalid(create(host, { options: { model: "huge" } }), "small, large");
  await invalid(create(host, { options: { speed: "fast" } }), "model, mode");
  await invalid(create(host, { permissions: { allow: [{ title: "git *" }] } }), "permissions.allow.0");
  await refused(create(host, { engine: "none" }), "unknown_engine");
  await refused(create(host, { cwd: `${box.cwd}/gone` }), "spawn_failed");
  expect(await refused(create(host, { engine: "locked" }), "auth_required")).toMatchObject({
    message: expect.stringContaining("Sign in first"),
    data: { authMethods: [] },
  });
  await host.call("quiesce", { timeoutMs: 0 });
  await refused(create(host, { prompt: textPrompt("go") }), "quiescing");
  await expectNothingLeft(box, host);
});

test("a question during the set-up, which nobody could see, is refused at once", async () => {
  const box = createSandbox();
  box.engines.asking = box.engine({
    on: { "session/set_config_option": [{ request: { method: "elicitation/create" } }] },
  });
  const host = await box.runtime();
  const { sessionId } = await create(host, { engine: "asking", options: { model: "large" } });
  expect(await host.call("getSession", { sessionId })).toMatchObject({ attention: null });
});
