import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createSandbox, failureOf, READ_TOKEN, TOKEN } from "../support/index.js";

const filesOf = (box) => readdirSync(box.data).map((name) => join(box.data, name));

/** Records are compressed, so a file's bytes alone would hide a leak; the export shows what they hold. */
async function allStored(box, sessionId) {
  const exported = await box.cli(["export", sessionId]);
  expect(exported.code).toBe(0);
  return exported.stdout + filesOf(box).map((file) => readFileSync(file, "latin1"));
}

test("secrets reach the agent whole, and no event, log or file", async () => {
  const box = createSandbox();
  const host = await box.runtime({ args: ["--log-level", "debug"] });
  const names = [
    "variable",
    "header",
    "login",
    "mcp-variable",
    "mcp-header",
    "password",
    "query",
    "raw",
    "argument",
    "option",
  ];
  const secrets = names.map((name) => `made-up-${name}-4711`);
  const [variable, header, login, mcpVariable, mcpHeader, password, query, raw, argument, option] = secrets;
  const mcpServers = [
    { name: "local", command: "tool", args: ["--token", argument], env: [{ name: "ANY", value: mcpVariable }] },
    {
      type: "http",
      name: "remote",
      url: `https://me:${password}@mcp.invalid/?k=${query}`,
      headers: [{ name: "X", value: mcpHeader }],
    },
  ];
  const meta = { acme: { options: { env: { ANY: option } } } };
  const session = await host.startSession("v1", { launch: { env: { MY_API_KEY: variable } }, mcpServers, meta });
  const { agentId, sessionId } = session;
  await host.call("acpRequest", {
    agentId,
    method: "providers/set",
    params: { providerId: "p", headers: { a: header } },
  });
  await host.call("acpRequest", { agentId, method: "authenticate", params: { methodId: "m", _meta: { login } } });
  await host.call("send", {
    agentId,
    line: JSON.stringify({ jsonrpc: "2.0", id: "raw", method: "auth/login", params: { raw } }),
  });
  await host.call("sessionLoad", { ...session, cwd: box.cwd, mcpServers });
  for (const secret of secrets.slice(1)) expect(JSON.stringify(box.received())).toContain(secret);

  // Prompts are stored as sent, so the agent gets them spelled in halves, and blurts them out whole.
  const blurt = (step) =>
    secrets.flatMap((secret) => [secret.slice(0, 5), `${secret.slice(5)}\n`].map((half) => ({ [step]: half })));
  const error = await failureOf(host.prompt(session, ...blurt("stderr"), ...blurt("stdout"), { exit: 1 }));
  expect(error.data.stderrTail).toContain("[redacted]");
  await host.event("exit");
  const shown = JSON.stringify([
    error,
    error.message,
    await host.journal(sessionId),
    await host.call("getSession", { sessionId }),
    host.events,
  ]);
  await host.kill("SIGTERM");
  const everything = shown + host.stderr + (await allStored(box, sessionId));
  expect(secrets.filter((secret) => everything.includes(secret))).toEqual([]);
});

test("the environment of terminal/create reaches the owner, and is redacted on disk", async () => {
  const box = createSandbox();
  const secret = "made-up-terminal-4711";
  const request = {
    method: "terminal/create",
    params: { command: "ls", env: [{ name: "A", value: secret }] },
    wait: false,
  };
  box.engines.asking = box.engine({ on: { "session/prompt": [{ request }] } });
  const host = await box.runtime();
  const session = await host.startSession("asking");
  await host.prompt(session);
  expect((await host.event("acpAgentRequest")).params.env).toEqual(request.params.env);
  await host.kill("SIGTERM");
  const stored = await allStored(box, session.sessionId);
  expect([stored.includes("terminal/create"), stored.includes(secret)]).toEqual([true, false]);
});

test("an agent gets the runtime's environment without its settings", async () => {
  const host = await createSandbox().runtime({ env: { KEPT: "yes", ALWITH_RUNTIME_TOKEN: TOKEN } });
  const { agentId } = await host.startSession();
  const { env } = await host.call("acpRequest", { agentId, method: "_scripted/process" });
  expect(env.KEPT).toBe("yes");
  expect(JSON.stringify(env)).not.toMatch(new RegExp(`_RUNTIME_|${TOKEN}|${READ_TOKEN}`));
});

test.skipIf(process.platform === "win32")("the data directory and all in it are private", async () => {
  const box = createSandbox();
  await (await box.runtime()).startSession();
  expect([box.data, ...filesOf(box)].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});
