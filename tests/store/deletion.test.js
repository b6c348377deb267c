import { expect, test } from "vitest";
import { json, output, restingSession, saved, storedIds } from "../cli/recorded.js";
import { createSandbox, failureOf, waitFor } from "../support/index.js";

const announces = (sessionId, child) => ({
  send: {
    jsonrpc: "2.0",
    method: "session/update",
    params: { sessionId, update: { sessionUpdate: "subagent_update", sessionId: child } },
  },
});
const FAMILY = ["grandchild", "child", "parent"];

/** `parent` also names `other` as its subagent, in vain. Its subagents' frames are newer than its own. */
async function family(prepare = () => {}) {
  const box = createSandbox();
  const host = await box.runtime();
  await prepare(host);
  await restingSession(host, "other", [{ say: "mine" }], { unread: true });
  const session = await host.startSession("v1", { meta: { sessionId: "parent" } });
  await host.call("configureSession", { sessionId: "parent", labels: { team: "a" } });
  await host.prompt(session, announces("parent", "child"), announces("parent", "other"));
  await host.call("acpRequest", {
    agentId: session.agentId,
    method: "_scripted/run",
    params: { steps: [announces("child", "grandchild")] },
  });
  await host.call("stop", { agentId: session.agentId });
  await host.call("markRead", { sessionId: "parent" });
  return { box, host };
}

async function deletions(host) {
  const { changes } = await host.call("changes", { kinds: ["sessionDeleted"] });
  return changes.map(({ sessionId, labels }) => [sessionId, labels.team]);
}

const ROUTES = {
  async deleteSession({ host }) {
    await host.call("deleteSession", { sessionId: "parent" });
    return host;
  },
  async prune({ box, host }) {
    await host.kill("SIGTERM");
    const { sessions } = await json(box, "prune", "--max-size", "1B");
    expect(sessions.map(({ sessionId }) => sessionId)).toEqual(FAMILY.toReversed());
    return box.runtime();
  },
  async retention({ box, host }) {
    await host.kill("SIGTERM");
    const retaining = await box.runtime({ args: ["--retain", "1B"] });
    await waitFor(async () => (await deletions(retaining)).length > 0);
    return retaining;
  },
};

test.each(Object.keys(ROUTES))("%s takes a session's subagents at any depth, and no other", async (route) => {
  const world = await family();
  const host = await ROUTES[route](world);
  expect(await deletions(host)).toEqual(FAMILY.map((sessionId) => [sessionId, "a"]));
  expect(await storedIds(world.box)).toEqual(["other"]);
  expect(await json(world.box, "verify")).toMatchObject({ damage: [] });
});

test("a subagent on an agent keeps its whole family", async () => {
  // The scripted agent resumes only sessions that it has made itself.
  const { box, host } = await family(async (host) => {
    await restingSession(host, "grandchild", []);
    await host.call("deleteSession", { sessionId: "grandchild" });
  });
  const { agentId } = await host.startSession("v1", { meta: { sessionId: "new" } });
  await host.call("acpRequest", {
    agentId,
    method: "session/resume",
    params: { sessionId: "grandchild", cwd: box.cwd },
  });
  const error = await failureOf(host.call("deleteSession", { sessionId: "parent" }));
  expect(error).toMatchObject({ data: { reason: "session_live" }, message: expect.stringContaining("grandchild") });
  expect(await json(box, "prune", "--max-size", "1B", "--dry-run")).toMatchObject({ sessions: [] });
  expect(await storedIds(box)).toEqual(expect.arrayContaining(FAMILY));
});

test("imported sessions, which share no agent's log, go together too", async () => {
  const { box } = await family();
  const copy = createSandbox();
  for (const id of FAMILY) await output(copy, "import", saved(copy, await output(box, "export", id)));
  const host = await copy.runtime();
  await host.call("deleteSession", { sessionId: "child" });
  expect(await storedIds(copy)).toEqual(["parent"]);
});
