import { join } from "node:path";
import { expect, test } from "vitest";
import { failureOf, waitFor } from "../support/index.js";
import { collect, remote } from "./setup.js";

test("changes come once and in order, across a cut link and a crash", async () => {
  const { client, host, goDown, comeBack, restart } = await remote();
  const [seen, ending] = [[], new AbortController()];
  const reading = (async () => {
    for await (const change of client.changes({ signal: ending.signal })) seen.push(change);
  })();
  const session = await host.startSession();
  await host.prompt(session, { say: "one" });
  await waitFor(() => seen.some(({ output }) => output === "one"));
  await goDown();
  await host.prompt(session, { say: "two" });
  await comeBack();
  host.prompt(session, { permission: {} });
  await host.event("acpAgentRequest");
  const next = await restart();
  await waitFor(() => seen.at(-1).attention === "interrupted");
  ending.abort();
  await reading;
  expect(seen).toEqual((await next.call("changes")).changes);
});

test("a loop takes a cursor and kinds, and its signal ends it while the link is down", async () => {
  const { client, host, goDown } = await remote();
  const session = await host.startSession();
  await host.prompt(session, { say: "before" });
  const { changeCursor: after } = await client.call("listSessions");
  await host.prompt(session, { say: "after" });
  const ending = new AbortController();
  const changes = client.changes({ after, kinds: ["turnEnded"], signal: ending.signal });
  expect((await changes.next()).value).toMatchObject({ output: "after" });
  const last = changes.next();
  await goDown();
  ending.abort();
  expect(await last).toEqual({ done: true, value: undefined });
});

test("a bad cursor, another journal and a closed client each end the loop with their error", async () => {
  const { box, client, restart } = await remote();
  expect((await failureOf(collect(client.changes({ after: 5 })))).reason).toBe("cursor_ahead");
  const replaced = failureOf(collect(client.changes()));
  await restart({ ACP_RUNTIME_DATA: join(box.dir, "other") });
  expect((await replaced).reason).toBe("journal_mismatch");
  const closed = failureOf(collect(client.changes()));
  await client.close();
  expect((await closed).code).toBe(-32001);
});
