import { once } from "node:events";
import { existsSync } from "node:fs";
import { get } from "node:http";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { createSandbox, failureOf, TOKEN, waitFor } from "../support/index.js";
import { startInspector } from "./harness.js";

async function statusOf(url, headers) {
  const [response] = await once(get(url, { headers }), "response");
  return response.resume().statusCode;
}

test("the page comes with a strict policy, and the rest needs this run's token and a loopback name", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["ws"] });
  const { child, link, origin, socket, token } = await startInspector(box, ["--url", host.url]);
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{32}$/);
  const policy = (await fetch(origin)).headers.get("content-security-policy");
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(policy).not.toMatch(/unsafe|\*|http/);

  const authorization = `Bearer ${token}`;
  expect(await statusOf(`${origin}/source`, { authorization })).toBe(200);
  expect(await statusOf(`${origin}/source`, { authorization, host: "localhost:9" })).toBe(200);
  expect(await statusOf(`${origin}/source`, { authorization: `Bearer ${TOKEN}` })).toBe(401);
  expect(await statusOf(`${origin}/cli.js`, { authorization })).toBe(404);
  expect(await statusOf(origin, { host: "localhost.example" })).toBe(403);
  const handshake = (headers) => failureOf(once(new WebSocket(socket, { headers }), "open"));
  expect((await handshake({})).message).toContain("401");
  expect((await handshake({ authorization, host: "other.example" })).message).toContain("403");
  expect((await handshake({ authorization, origin: "http://other.example" })).message).toContain("403");

  child.kill("SIGINT");
  expect(await child.exited).toMatchObject({ code: 0 });
});

test("through a unix socket the page is still a web host: one request a message, and no shutdown", async () => {
  const box = createSandbox();
  const host = await box.runtime({ listen: ["unix"] });
  const { socket, token } = await startInspector(box, ["--url", `unix://${host.path}`]);
  const page = await box.connect(socket, { token });
  expect(await failureOf(page.call("shutdown"))).toMatchObject({ code: -32601 });
  page.writeLine('{"id":7,\n"method":"ping"}');
  page.writeLine("nonsense");
  await waitFor(() => page.strays.length === 2);
  expect(page.strays.toSorted((a, b) => a.id - b.id)).toMatchObject([
    { error: { code: -32602 } },
    { id: 7, result: "pong" },
  ]);

  const session = await page.startSession();
  page.disconnect();
  await waitFor(async () => (await host.runState(session.sessionId)).owner === "");
});

test("a journal with no runtime reads as the next one will find it, and stays free for that one", async () => {
  const box = createSandbox();
  const crashed = await box.runtime();
  const session = await crashed.startSession();
  crashed.prompt(session, { permission: {} });
  await crashed.reach(session.sessionId, "requires_action");
  await crashed.kill();

  const { socket, token } = await startInspector(box);
  const page = await box.connect(socket, { token });
  const interrupted = { interruption: "runtime restarted", agentId: null, pendingRequests: 0 };
  expect(await page.call("info")).toMatchObject({ readOnly: true });
  expect(await page.call("runStates")).toMatchObject([interrupted]);
  expect(await page.call("listSessions")).toMatchObject({ sessions: [interrupted] });
  expect(await failureOf(page.call("recover", session))).toMatchObject({ data: { reason: "read_only" } });

  const dropped = once(page.socket, "close");
  const app = await box.runtime();
  expect(await app.runState(session.sessionId)).toMatchObject(interrupted);
  await dropped;
});

test("what it cannot inspect is refused with the cause", async () => {
  const box = createSandbox();
  const refusal = async (args, env) => {
    const { code, stdout, stderr } = await box.cli(["inspect", ...args], { env });
    return `${code} ${stdout}${stderr}`;
  };
  expect(await refusal([])).toMatch(/^1 .*there is no journal in/);
  expect(existsSync(box.data)).toBe(false);
  const { url, kill } = await box.runtime({ listen: ["ws"] });
  expect(await refusal(["--port", "70000"])).toMatch(/^2 .*0 to 65535/);
  expect(await refusal(["--port", new URL(url).port])).toMatch(/^1 .*cannot listen on.*EADDRINUSE/);
  expect(await refusal(["--url", "localhost"])).toMatch(/^2 .*--url takes ws:/);
  expect(await refusal(["--url", url], { ACP_RUNTIME_TOKEN: "wrong" })).toMatch(/^1 .*refused the token/);
  const noTokens = { ACP_RUNTIME_TOKEN: undefined, ACP_RUNTIME_READ_TOKEN: undefined };
  expect(await refusal(["--url", url], noTokens)).toMatch(/^2 .*needs a token/);
  await kill();
  expect(await refusal(["--url", url])).toMatch(/^1 .*cannot reach the runtime.*ECONNREFUSED/);
});
